---
# Written by `make generate`. Do not edit.
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options: {}
    short_description: Look at every host and at the cluster, report all problems together, and take the cluster's lock
