---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Fails if the pinning agent is not running, or runs with other pools than the inventory asks for. Changes nothing.
  module: pinning_verify
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings).
  options: {}
  short_description: Prove that a host runs the CPU pools of its settings
EXAMPLES: |
  - name: Prove that a host runs the CPU pools of its settings
    pinion.cluster.pinning_verify:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
