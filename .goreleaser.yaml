version: 2
project_name: miniclaw

before:
  hooks:
    - .release/licenses .cache/THIRD_PARTY_LICENSES

builds:
  - id: miniclaw
    main: ./cmd/miniclaw
    binary: miniclaw
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{.Version}}"]
    hooks:
      post: .release/bundle "{{.Path}}" {{.Version}} {{.Os}} dist/miniclaw_{{.Version}}_{{.Os}}_{{.Arch}}.mcpb
  - id: miniclaw-guard
    main: ./cmd/miniclaw-guard
    binary: miniclaw-guard
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README*
      - LICENSE
      - NOTICE
      - {src: .cache/THIRD_PARTY_LICENSES, strip_parent: true}
      - CHANGELOG.md
      - docs
      - miniclaw.schema.json

checksum:
  name_template: checksums.txt
  extra_files: [glob: dist/*.mcpb]

release:
  github: {owner: miniclaw, name: miniclaw}
  extra_files: [glob: dist/*.mcpb]

changelog:
  disable: true
