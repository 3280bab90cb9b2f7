---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Idle pods in kube-system get them from kubelet, so that no other pod does meanwhile.
  module: latency_cores
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings).
  options:
    state:
      description: Whether the test is about to start, or over.
      type: str
      default: held
      choices:
        - held
        - released
  short_description: Take a node's free exclusive cores for a latency test
EXAMPLES: |
  - name: Take a node's free exclusive cores for a latency test
    pinion.cluster.latency_cores:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
