---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      kube_override_hostname:
        description: The name of the Node object. Unset, it is the inventory hostname.
        type: str
      node_labels:
        description: Labels for the Node.
        type: dict
      node_taints:
        description: Taints for the Node, each as key=value:Effect or key:Effect.
        type: list
        elements: str
    short_description: Label and taint the Nodes from detection and from the inventory
