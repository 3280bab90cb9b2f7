---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Hands it to the kubeconfig_file module, with a server address that works from outside the cluster. It is never shown.
  module: admin_kubeconfig
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, run/cluster_settings).
    - Records for later tasks of the run (run/kubeconfig).
  options: {}
  short_description: Read the administrator's kubeconfig
EXAMPLES: |
  - name: Read the administrator's kubeconfig
    pinion.cluster.admin_kubeconfig:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
