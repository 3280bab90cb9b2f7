---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      artifacts_dir:
        description: A directory on the controller. Unset, it is artifacts beside the inventory.
        type: str
      kubeconfig_localhost:
        description: Copy the admin kubeconfig to artifacts_dir on the controller.
        type: bool
        default: false
    short_description: Copy the administrator's kubeconfig to the controller, with kubeconfig_localhost
