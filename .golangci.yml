version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      # Imports run one way; docs/architecture.md has the picture. Tests may reach further.
      rules:
        pure:
          files:
            - "**/epn/*.go"
            - "**/contexts/*.go"
            - "**/agents/**.go"
            - "**/decision/**.go"
            - "**/engine/*.go"
            - "**/engine/internal/plan/*.go"
            - "**/internal/{agent,backstage,codec,document,event,explain,expression,loader,mem,model,spelling,table,trace,warm,window,wire}/*.go"
            - "!$test"
          deny:
            - { pkg: os, desc: the engine does no I/O }
            - { pkg: net, desc: the engine does no I/O }
            - { pkg: log, desc: the engine does no I/O }
            - { pkg: database, desc: the engine does no I/O }
            - { pkg: math/rand, desc: the engine is a function of its input }
            - { pkg: crypto/rand, desc: the engine is a function of its input }
            - { pkg: github.com/portent-cep/portent/internal/source, desc: the engine does no I/O }
            - { pkg: github.com/portent-cep/portent/internal/replay, desc: the engine does no I/O }
            - { pkg: github.com/portent-cep/portent/internal/adapter, desc: the engine does no I/O }
            - { pkg: github.com/portent-cep/portent/server, desc: the engine does no I/O }
            - { pkg: github.com/portent-cep/portent/scenarios, desc: the engine knows no use case }
            - { pkg: github.com/portent-cep/portent/rules, desc: the engine knows no use case }
        below-contexts-and-agents:
          files:
            - "**/epn/*.go"
            - "**/contexts/*.go"
            - "**/agents/**.go"
            - "**/decision/**.go"
            - "**/internal/{agent,codec,document,event,expression,loader,mem,model,source,spelling,table,trace,warm,window,wire}/*.go"
            - "!$test"
          deny:
            - { pkg: github.com/portent-cep/portent/engine, desc: imports run one way }
            - { pkg: github.com/portent-cep/portent/contexts, desc: imports run one way }
            - { pkg: github.com/portent-cep/portent/agents$, desc: imports run one way }
        engine:
          files: ["**/engine/*.go", "!$test"]
          deny:
            - { pkg: github.com/portent-cep/portent/agents, desc: the kinds of agent are passed in }
            - { pkg: github.com/portent-cep/portent/decision, desc: the kinds of agent are passed in }
        server:
          files: ["**/server/**/*.go", "**/server/*.go", "**/internal/{adapter,replay}/**", "!$test"]
          deny:
            - { pkg: github.com/portent-cep/portent/agents, desc: the kinds of agent are passed in }
            - { pkg: github.com/portent-cep/portent/decision, desc: the kinds of agent are passed in }
            - { pkg: github.com/portent-cep/portent/scenarios, desc: imports run one way }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
