---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - The lock is the Lease kube-system/pinion-run. A run that finds it held stops, and names the holder. Releasing it also deletes the join tokens.
  module: cluster_lock
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan).
  options:
    state:
      description: Whether this run holds the cluster.
      type: str
      default: held
      choices:
        - held
        - released
  short_description: Keep two runs off one cluster
EXAMPLES: |
  - name: Keep two runs off one cluster
    pinion.cluster.cluster_lock:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
