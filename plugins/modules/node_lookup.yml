---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Asks the server that kubelet gives to pods, which takes the node's rules for Services and its default network. It changes nothing.
  module: node_lookup
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, run/lookups).
  options: {}
  short_description: Wait until the cluster's DNS answers a drained node
EXAMPLES: |
  - name: Wait until the cluster's DNS answers a drained node
    pinion.cluster.node_lookup:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
