---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Acts for the task's host, under the drain_* variables, if it has changes pending or is being removed. The Node records that the cordon is Pinion's.
    - A change to VFs alone evicts only the pods that hold them. It warns of the pods that no controller owns, and of emptyDir data.
    - It evicts no more once its run is interrupted, or someone uncordons the node.
  module: node_drain
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/brief, host/settings, host/orders, host/status).
  options:
    preview:
      description: Change nothing, and only name what the drain will delete for good.
      type: bool
  short_description: Cordon and drain a node
EXAMPLES: |
  - name: Drain
    pinion.cluster.node_drain:
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  lost_empty_dirs:
    description: The pods whose emptyDir data goes.
    type: list
    elements: str
    returned: success
  lost_pods:
    description: The pods that no controller will make again.
    type: list
    elements: str
    returned: success
