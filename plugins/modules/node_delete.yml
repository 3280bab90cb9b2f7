---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Acts for the task's host, which it does not contact.
  module: node_delete
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings).
  options: {}
  short_description: Delete a Node
EXAMPLES: |
  - name: Delete the Node
    pinion.cluster.node_delete:
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
