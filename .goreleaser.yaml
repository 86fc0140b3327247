# goreleaser release --snapshot --clean
# writes every archive and package to dist/, and publishes nothing. See docs/development.md.
version: 2
project_name: elicit-hook

snapshot:
  # The same as the constant in cmd/elicit-hook/version.go, which tools/plugin checks.
  version_template: 0.3.0

release:
  disable: true
changelog:
  disable: true

env:
  - CGO_ENABLED=0
  - GOWORK=off

before:
  hooks:
    - go run -trimpath ./tools/plugin {{ .Version }} build/plugin
    # A demo server that was built in the checkout must not be shipped for other platforms.
    - go clean ./examples/release-desk
    - mkdir -p build/completions
    - sh -c 'go run -trimpath ./cmd/elicit-hook completion bash >build/completions/elicit-hook.bash'
    - sh -c 'go run -trimpath ./cmd/elicit-hook completion zsh >build/completions/_elicit-hook'
    - sh -c 'go run -trimpath ./cmd/elicit-hook completion fish >build/completions/elicit-hook.fish'

builds:
  - main: ./cmd/elicit-hook
    # A plugin has its program in bin/. The archives and packages below undo that.
    binary: bin/elicit-hook
    goos: [darwin, linux, windows]
    goarch: [amd64, arm64]
    # Go stamps the commit, because GoReleaser does not know it in a clone that has no remote.
    # Go does not recognise a linked worktree, so there the variable names the commit.
    flags: [-trimpath, -buildvcs=true]
    ldflags:
      - -s -w -X main.commit={{ envOrDefault "ELICIT_HOOK_COMMIT" "" }}
    mod_timestamp: "946684800" # the same moment as the other files' below
    hooks:
      post:
        - go run -trimpath ./tools/notices "{{ .Path }}" build/{{ .Os }}-{{ .Arch }}/THIRD-PARTY-NOTICES.txt
        # An archive has no go.mod, so it contains the demo server as a binary.
        - cmd: go build -trimpath -buildvcs=false -ldflags "-s -w" -o build/{{ .Os }}-{{ .Arch }}/demo/ ./examples/release-desk
          env: ["GOOS={{ .Os }}", "GOARCH={{ .Arch }}"]
        - go run -trimpath ./tools/notices build/{{ .Os }}-{{ .Arch }}/demo/release-desk{{ .Ext }} build/{{ .Os }}-{{ .Arch }}/demo/THIRD-PARTY-NOTICES.txt

archives:
  - id: program
    name_template: elicit-hook-{{ .Version }}-{{ .Os }}-{{ .Arch }}
    wrap_in_directory: true
    strip_binary_directory: true
    formats: [tar.gz]
    format_overrides: &zip
      - goos: windows
        formats: [zip]
    # An archive does not depend on who made it, or when.
    builds_info: &anonymous
      owner: root
      group: root
      mtime: &stamp "2000-01-01T00:00:00Z"
    # These keep their places, so that the links between them hold.
    files:
      - { src: README.md, info: *anonymous }
      - { src: CHANGELOG.md, info: *anonymous }
      - { src: docs, info: *anonymous }
      - { src: examples, info: *anonymous }
      - { src: "build/{{ .Os }}-{{ .Arch }}/demo", dst: examples/release-desk, info: *anonymous }
      - { src: install.sh, info: *anonymous }
      - { src: build/completions, dst: completions, info: *anonymous }
      - &notices
        src: build/{{ .Os }}-{{ .Arch }}/THIRD-PARTY-NOTICES.txt
        strip_parent: true
        info: *anonymous

  - id: plugin
    name_template: elicit-hook-plugin-{{ .Version }}-{{ .Os }}-{{ .Arch }}
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides: *zip
    builds_info: *anonymous
    files:
      - { src: build/plugin, dst: ., info: *anonymous }
      - *notices

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Answers MCP elicitations in Claude Code from rules, and logs every decision
    # A deb must have this field, so it holds the program's name.
    maintainer: elicit-hook
    section: utils
    bindir: /usr
    mtime: *stamp
    rpm:
      buildhost: localhost
    contents:
      - { dst: /usr/share/doc/elicit-hook, type: dir }
      - { src: README.md, dst: /usr/share/doc/elicit-hook/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/elicit-hook/CHANGELOG.md }
      - { src: docs, dst: /usr/share/doc/elicit-hook/docs, type: tree }
      - { src: examples, dst: /usr/share/doc/elicit-hook/examples, type: tree }
      - src: build/{{ .Os }}-{{ .Arch }}/THIRD-PARTY-NOTICES.txt
        dst: /usr/share/doc/elicit-hook/THIRD-PARTY-NOTICES.txt
      - { src: build/completions/elicit-hook.bash, dst: /usr/share/bash-completion/completions/elicit-hook }
      - { src: build/completions/elicit-hook.fish, dst: /usr/share/fish/vendor_completions.d/elicit-hook.fish }
      - { src: build/completions/_elicit-hook, dst: /usr/share/zsh/vendor-completions/_elicit-hook, packager: deb }
      - { src: build/completions/_elicit-hook, dst: /usr/share/zsh/site-functions/_elicit-hook, packager: rpm }

checksum:
  name_template: SHA256SUMS
