---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Unlike ansible.builtin.fail, it has the reason printed only once.
  module: stop
  notes:
    - Runs on the controller, whatever host the task names.
    - Supports check mode and diff.
  options:
    reason:
      description: The error.
      type: str
      required: true
  short_description: Fail the task's host
EXAMPLES: |
  - name: Stop
    pinion.cluster.stop:
      reason: Nothing was changed.
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
