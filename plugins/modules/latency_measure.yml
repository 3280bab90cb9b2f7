---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Also counts the interrupts and the other threads on those cores. Check mode measures nothing.
  module: latency_measure
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings).
    - Records for later tasks of the run (host/latency).
  options:
    state:
      description: installed only gives the host rt-tests.
      type: str
      default: measured
      choices:
        - installed
        - measured
  short_description: Run oslat and cyclictest on the cores that latency_cores holds
EXAMPLES: |
  - name: Run oslat and cyclictest on the cores that latency_cores holds
    pinion.cluster.latency_measure:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
