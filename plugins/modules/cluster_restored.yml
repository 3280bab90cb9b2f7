---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Waits until each node has reported since the restore, is Ready, starts a new pod and reaches a new Service. It also drops the lock and the join tokens that the backup may hold, and keeps whereabouts from reissuing the addresses of running pods.
  module: cluster_restored
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, run/restored, run/cluster_settings, all/facts).
  options: {}
  short_description: Wait until a restored cluster works
EXAMPLES: |
  - name: Wait until a restored cluster works
    pinion.cluster.cluster_restored:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  faults:
    description: What still does not work, or nothing.
    type: str
    returned: success
  table:
    description: The backup's time, etcd's revision and a row for each node.
    type: str
    returned: success
