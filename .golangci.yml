version: "2"
run:
  timeout: 20m
  build-tags: [ansible, boot, lab, vm, lifecycle, drills, bench, conformance]
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert, copyloopvar]
  settings:
    # Each layer imports only from those below it, as docs/architecture.md draws them. Tests and their helpers are free.
    depguard:
      rules:
        base:
          files: ["**/pkg/base/*.go", "**/pkg/base/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base]
          deny: &above [{pkg: pinion/, desc: it is not below this layer}]
        config:
          files: ["**/pkg/config/*.go", "**/pkg/config/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base, pinion/pkg/config]
          deny: *above
        host:
          files: ["**/pkg/host/*.go", "**/pkg/host/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base, pinion/pkg/config, pinion/pkg/host]
          deny: *above
        kubernetes:
          files: ["**/pkg/kubernetes/*.go", "**/pkg/kubernetes/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base, pinion/pkg/config, pinion/pkg/host, pinion/pkg/kubernetes]
          deny: *above
        addon:
          files: ["**/pkg/addon/*.go", "**/pkg/addon/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base, pinion/pkg/config, pinion/pkg/host, pinion/pkg/kubernetes, pinion/pkg/addon]
          deny: *above
        network:
          files: ["**/pkg/network/*.go", "**/pkg/network/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base, pinion/pkg/config, pinion/pkg/host, pinion/pkg/kubernetes, pinion/pkg/addon, pinion/pkg/network]
          deny: *above
        cpu:
          files: ["**/pkg/cpu/*.go", "**/pkg/cpu/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base, pinion/pkg/config, pinion/pkg/host, pinion/pkg/kubernetes, pinion/pkg/cpu]
          deny: *above
        lifecycle:
          files: ["**/pkg/lifecycle/*.go", "**/pkg/lifecycle/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base, pinion/pkg/config, pinion/pkg/host, pinion/pkg/kubernetes, pinion/pkg/addon, pinion/pkg/network,
                  pinion/pkg/cpu, pinion/pkg/lifecycle]
          deny: *above
        ansible:
          files: ["**/pkg/ansible/*.go", "**/pkg/ansible/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base, pinion/pkg/config, pinion/pkg/host, pinion/pkg/kubernetes, pinion/pkg/addon, pinion/pkg/network,
                  pinion/pkg/cpu, pinion/pkg/lifecycle, pinion/pkg/ansible]
          deny: *above
        cli:
          files: ["**/pkg/cli/*.go", "**/pkg/cli/**/*.go", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow: [pinion/pkg/base, pinion/pkg/config, pinion/pkg/host, pinion/pkg/kubernetes, pinion/pkg/addon, pinion/pkg/network,
                  pinion/pkg/cpu, pinion/pkg/lifecycle, pinion/pkg/cli]
          deny: *above
    misspell:
      ignore-rules: [cancelled]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
