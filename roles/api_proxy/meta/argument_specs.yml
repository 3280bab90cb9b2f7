---
# Written by `make generate`. Do not edit.
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options: {}
    short_description: Make the other nodes' local proxies follow a change of control planes
