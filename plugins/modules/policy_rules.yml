---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Waits up to a minute for that controller to end. The rules of one that goes on running stay.
  module: policy_rules
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options: {}
  short_description: Delete the rules that the controller of NetworkPolicy has left
EXAMPLES: |
  - name: Delete the rules that the controller of NetworkPolicy has left
    pinion.cluster.policy_rules:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
