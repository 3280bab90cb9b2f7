version: "2"
run:
  timeout: 20m
  build-tags: [ansible, boot, lab, vm, lifecycle, drills, bench]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, copyloopvar]
  settings:
    misspell:
      ignore-rules: [cancelled]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
