version: "2"
run:
  tests: true
  build-tags: [integration, wine]
linters:
  default: standard
  enable: [depguard, errorlint, gocyclo, misspell, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    # Imports in product code go one way: cmd -> internal/claudecode -> internal/engine -> policy -> rules.
    depguard:
      rules:
        # Only cmd and the front end import the front end or the engine.
        front-end:
          list-mode: lax
          files:
            - "${config-path}/internal/**"
            - "!${config-path}/internal/claudecode/**"
            - "!$test"
          deny:
            - { pkg: elicit-hook/internal/claudecode, desc: only cmd and internal/claudecode import it }
            - { pkg: elicit-hook/internal/proxy, desc: only cmd imports it }
        engine:
          list-mode: lax
          files:
            - "${config-path}/internal/**"
            - "!${config-path}/internal/{claudecode,proxy}/**"
            - "!$test"
          deny:
            - { pkg: elicit-hook/internal/engine, desc: only cmd and the front ends import it }
        # The decision imports only the listed packages, none of which does I/O.
        decision:
          list-mode: lax
          files:
            - "${config-path}/policy/**"
            - "${config-path}/rules/**"
            - "${config-path}/internal/{form,mcp}/**"
            - "!$test"
          allow:
            - elicit-hook/internal/digest
            - elicit-hook/internal/form
            - elicit-hook/internal/mcp
            - elicit-hook/internal/secret
            - elicit-hook/internal/text
            - elicit-hook/internal/timeparse
            - elicit-hook/internal/tomlfile
            - elicit-hook/rules$
            - elicit-hook/rules/internal/
          deny:
            - { pkg: elicit-hook/, desc: a decision does no I/O and imports no higher layer }
            - { pkg: net/http, desc: a decision does no I/O }
            - { pkg: os, desc: a decision does no I/O }
            - { pkg: syscall, desc: a decision does no I/O }
        # Warnings about rule files never affect a decision.
        linter:
          list-mode: lax
          files:
            - "${config-path}/internal/**"
            - "!${config-path}/internal/explain/**"
            - "!${config-path}/internal/rulegen/suggest/**"
            - "!$test"
          deny:
            - { pkg: elicit-hook/rules/lint, desc: no decision package imports it }
        # A utility package imports only other utility packages.
        utilities:
          list-mode: lax
          files:
            - "${config-path}/internal/{digest,fsutil,gitrepo,secret,shell,subprocess,text,timeparse,tomlfile,uptime}/**"
            - "!$test"
          allow:
            - elicit-hook/internal/digest
            - elicit-hook/internal/fsutil
            - elicit-hook/internal/gitrepo
            - elicit-hook/internal/secret
            - elicit-hook/internal/shell
            - elicit-hook/internal/subprocess
            - elicit-hook/internal/text
            - elicit-hook/internal/timeparse
            - elicit-hook/internal/tomlfile
            - elicit-hook/internal/uptime
          deny:
            - { pkg: elicit-hook/, desc: a utility package imports no higher layer }
    gocyclo:
      min-complexity: 30
    errcheck:
      # Errors of a terminal, and of closing what was only read, have nowhere better to go.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (*os.File).Close, os.RemoveAll]
    misspell:
      ignore-rules: [mesage]
formatters:
  enable: [gofmt]
