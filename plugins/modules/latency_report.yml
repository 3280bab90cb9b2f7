---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Writes HOST-TIME.json and HOST-TIME.svg to the folder latency in artifacts_dir.
  module: latency_report
  notes:
    - Runs on the controller, whatever host the task names.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/settings, host/settings, host/latency).
  options: {}
  short_description: Save and judge a host's latency test
EXAMPLES: |
  - name: Report
    pinion.cluster.latency_report:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  fault:
    description: Which CPUs are above latency_max_us. It is empty where none is.
    type: str
    returned: success
  lines:
    description: A line for each CPU, with its worst case and what else ran there, and one with the files.
    type: list
    elements: str
    returned: success
