---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Works from any half-built state. Other firewall rules, an engine that was there before, and users' files stay, and an adopted host stays a node.
  module: node_reset
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options: {}
  short_description: Undo what Pinion did to a host
EXAMPLES: |
  - name: Reset
    pinion.cluster.node_reset:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
