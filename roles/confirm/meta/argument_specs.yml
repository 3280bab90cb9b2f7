---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      reset_confirmation:
        description: yes answers reset.yml's question.
        type: bool
        default: false
      skip_confirmation:
        description: Do not ask before removing or resetting.
        type: bool
        default: false
    short_description: Ask before a step that cannot be taken back
