---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Sets the engine labels from detection, and node_labels and node_taints from the inventory. It removes those that the inventory has dropped, and no others.
  module: node_labels
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (all/settings, all/status).
  options:
    nodes:
      description: The inventory hosts to act on. Unset, they are all that this run has set up.
      type: list
      elements: str
  short_description: Label and taint Nodes
EXAMPLES: |
  - name: Label and taint Nodes
    pinion.cluster.node_labels:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
