# Copy this to .github/workflows/quorumgate.yml. Set the repository variables QUORUMGATE_URL,
# where quorumgate can be cloned from, and QUORUMGATE_REF, a tag or branch of it.
name: quorumgate
on:
  pull_request:
  push:
    tags: ["v*"]
permissions:
  contents: read
env:
  QUORUMGATE_URL: ${{ vars.QUORUMGATE_URL }}
  QUORUMGATE_REF: ${{ vars.QUORUMGATE_REF || 'main' }}

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2] # no more than the gate has jobs
    steps:
      - uses: actions/checkout@v4
      - run: git clone --depth 1 --branch "$QUORUMGATE_REF" "$QUORUMGATE_URL" "$RUNNER_TEMP/quorumgate"
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - run: exec "$RUNNER_TEMP/quorumgate/ci/gate.sh" gate
        env:
          QG_SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          QG_NAME: ci-${{ github.run_id }}-${{ matrix.shard }}
          QG_TIMEOUT: 50m # before the job's own, so that there are results
          QG_OUT: results
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: quorumgate-shard-${{ matrix.shard }}
          path: results

  # Require this job. It is inconclusive if the results of a shard are missing.
  verdict:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - run: git clone --depth 1 --branch "$QUORUMGATE_REF" "$QUORUMGATE_URL" "$RUNNER_TEMP/quorumgate"
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - uses: actions/download-artifact@v4
        with:
          pattern: quorumgate-shard-*
          path: shards
      - run: exec "$RUNNER_TEMP/quorumgate/ci/gate.sh" judge shards
        env:
          QG_OUT: results
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: quorumgate-verdict
          path: results
      - name: Fail if a shard did, as in its clean-up
        if: needs.shard.result != 'success'
        run: exit 1
