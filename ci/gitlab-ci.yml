# Copy this into .gitlab-ci.yml. Set the variables QUORUMGATE_URL, where quorumgate can be cloned from, and
# QUORUMGATE_REF, a tag or branch of it. A daemon as a service needs a privileged runner that shares /certs/client.
.quorumgate:
  image: golang:1.26
  before_script:
    - git clone --depth 1 --branch "${QUORUMGATE_REF:-main}" "$QUORUMGATE_URL" /tmp/quorumgate

quorumgate-shard:
  extends: .quorumgate
  parallel: 2 # no more than the gate has jobs
  timeout: 60m
  services:
    - docker:dind
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_CERT_PATH: /certs/client
    DOCKER_TLS_VERIFY: "1"
    QG_NAME: ci-$CI_JOB_ID
    QG_TIMEOUT: 50m # before the job's own, so that there are results
  script:
    - QG_SHARD="$CI_NODE_INDEX/$CI_NODE_TOTAL" QG_OUT="shards/$CI_NODE_INDEX" /tmp/quorumgate/ci/gate.sh gate
  artifacts:
    when: always
    paths: [shards]

# It is inconclusive if the results of a shard are missing.
quorumgate:
  extends: .quorumgate
  needs: [quorumgate-shard]
  when: always
  script:
    - QG_OUT=results /tmp/quorumgate/ci/gate.sh judge shards
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/junit.xml
