---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options: {}
    short_description: Prove that each node gives pods their networks and their cores
