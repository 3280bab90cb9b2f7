---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Changes nothing. In check mode nothing has been restored, so the list is empty.
  module: node_missing
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, all/facts).
  options: {}
  short_description: List the nodes that a restored cluster does not know
EXAMPLES: |
  - name: List the nodes that a restored cluster does not know
    pinion.cluster.node_missing:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  hosts:
    description: The hosts that have joined and have no Node.
    type: list
    elements: str
    returned: success
