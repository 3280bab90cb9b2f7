---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Writes the variables that would keep what is lost to takeover.yml in artifacts_dir, also in check mode.
  module: takeover_report
  notes:
    - Runs on the controller, whatever host the task names.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/settings, run/cluster_settings, all/settings, all/differences, run/differences).
  options: {}
  short_description: Say what a takeover would change or lose
EXAMPLES: |
  - name: Report
    pinion.cluster.takeover_report:
    run_once: true
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  reason:
    description: What to do about that.
    type: str
    returned: success
  refused:
    description: One would be lost.
    type: bool
    returned: success
  table:
    description: A line for each live setting that would be changed, kept or lost.
    type: str
    returned: success
