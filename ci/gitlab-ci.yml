# Copy this into .gitlab-ci.yml, and set the variable QUORUMGATE_URL to where
# quorumgate can be cloned from. The runner must allow a Docker daemon as a service.
.quorumgate:
  image: golang:1.26
  before_script:
    - git clone --depth 1 "$QUORUMGATE_URL" /tmp/quorumgate

quorumgate-shard:
  extends: .quorumgate
  parallel: 2
  services:
    - docker:dind
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_CERT_PATH: /certs/client
    DOCKER_TLS_VERIFY: "1"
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
