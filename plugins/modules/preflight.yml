---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - 'Changes nothing, and does not fail on a problem: the plan module reports those of all hosts together.'
  module: preflight
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings).
    - Records for later tasks of the run (all/facts).
  options:
    action:
      description: What the run is for, as the plan module takes it. A run that sets no host up needs no checks.
      type: str
      default: install
    checks:
      description: Also look for what stands in the way of setting the host up.
      type: bool
      default: true
    name:
      description: The host that the task is delegated to, whose facts these then are.
      type: str
  short_description: Gather a host's facts and problems
EXAMPLES: |
  - name: Gather a host's facts and problems
    pinion.cluster.preflight:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
