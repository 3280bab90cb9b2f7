---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Runs on a control plane. It approves a request only for the name and the address that the inventory gives that node.
  module: kubelet_serving
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, all/status).
  options:
    nodes:
      description: The inventory hosts to wait for.
      type: list
      elements: str
    state:
      description: served records the inventory's kubelets, and waits for their certificates. due only approves what is open, as a timer does each minute.
      type: str
      default: served
      choices:
        - served
        - due
  short_description: Approve the serving certificates of kubelets
EXAMPLES: |
  - name: Approve the serving certificates of kubelets
    pinion.cluster.kubelet_serving:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
