---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - The playbooks' callback calls it after Ansible's recap, so it also ends a run whose hosts have all failed. It contacts no host.
  module: closing
  notes:
    - Runs on the controller, whatever host the task names.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, all/status).
  options:
    changed:
      description: Whether any task reported a change.
      type: bool
    failed:
      description: By host, the task at which it failed or was lost.
      type: dict
    interrupted:
      description: By host, the task that it was at. Give it, if only empty, for a run that Ctrl-C has ended.
      type: dict
  short_description: Sum up a run that has printed no table
EXAMPLES: |
  - name: Sum up a run that has printed no table
    pinion.cluster.closing:
    run_once: true
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  text:
    description: A line for each group of hosts that stand alike.
    type: str
    returned: success
