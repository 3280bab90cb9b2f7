---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Reads the version, the Nodes, the lock, the add-ons, and what stands in their way or Multus's. It changes nothing.
  module: cluster_state
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, run/settings, host/settings, run/cluster_settings).
    - Records for later tasks of the run (run/cluster, run/multus).
  options: {}
  short_description: Read what a plan needs of the cluster
EXAMPLES: |
  - name: Read what a plan needs of the cluster
    pinion.cluster.cluster_state:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
