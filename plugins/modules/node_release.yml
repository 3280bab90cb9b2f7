---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Waits until each new or changed Node is Ready and shows its host's boot, kubelet, engine, cores, hugepages and VFs, and then lifts its startup taint.
    - It first runs the SR-IOV device plugin where a node has pools, and removes it where none has.
  module: node_release
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (all/settings, all/status, run/brief).
  options:
    nodes:
      description: The inventory hosts to act on. Unset, they are all that this run has set up.
      type: list
      elements: str
    uncordon:
      description: Also lift the cordon that node_drain set, and wait until what it evicted is as available as before. An operator's own cordon stays.
      type: bool
  short_description: Verify nodes and open them to pods
EXAMPLES: |
  - name: Verify nodes and open them to pods
    pinion.cluster.node_release:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
