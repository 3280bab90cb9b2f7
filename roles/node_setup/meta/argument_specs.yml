---
# Written by `make generate`. Do not edit.
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options: {}
    short_description: Install the engine and kubelet, isolate CPUs and install pinning, on each host
