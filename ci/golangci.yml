version: "2"
run:
  tests: true
  build-tags: [matrix]
  relative-path-mode: gomod
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    depguard:
      rules:
        only-engine-imports-docker:
          files: ["$all", "!**/internal/engine/**"]
          deny:
            - pkg: github.com/docker
        only-broker-imports-amqp:
          files: ["$all", "!**/internal/broker/**", "!**/internal/bench/**", "!**/examples/**", "!$test"]
          deny:
            - pkg: github.com/rabbitmq/amqp091-go
        the-judge-does-no-io:
          files: ["**/internal/judge/**", "!$test"]
          deny:
            - pkg: os
            - pkg: net
            - pkg: github.com/quorumgate/quorumgate/internal/config
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/quorumgate/quorumgate]
