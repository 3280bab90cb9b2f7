---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Replaces a pod of either that is out of date there, unless the host is adopted. node_lookup comes next.
  module: node_serving
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (all/settings, all/status, run/brief).
    - Records for later tasks of the run (run/lookups).
  options:
    nodes:
      description: The inventory hosts to act on. Unset, they are all that this run has set up.
      type: list
      elements: str
  short_description: Wait for kube-proxy and the default network on drained nodes
EXAMPLES: |
  - name: Wait for kube-proxy and the default network on drained nodes
    pinion.cluster.node_serving:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
