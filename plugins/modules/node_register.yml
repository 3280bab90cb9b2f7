---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Restarts kubelet and drops the default network's bridge, so it is only for a node whose pods the cluster no longer has.
  module: node_register
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options: {}
  short_description: Bring back the Node of a host that a restored cluster does not know
EXAMPLES: |
  - name: Register again
    pinion.cluster.node_register:
    delegate_to: w4
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
