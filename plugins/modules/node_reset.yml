---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Works from any half-built state. It takes only what Pinion or Kubernetes made, and lists what it left. An adopted host stays a node.
  module: node_reset
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options: {}
  short_description: Undo what Pinion did to a host
EXAMPLES: |
  - name: Undo what Pinion did to a host
    pinion.cluster.node_reset:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  left:
    description: The files, firewall chains, engines and packages that stay. A warning names them too.
    type: list
    elements: str
    returned: success
