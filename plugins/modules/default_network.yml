---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Applies the network that kube_network_plugin names, or custom_cni_manifests, and node-local DNS. An adopted cluster's network is left as it is.
  module: default_network
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, run/settings, run/cluster_settings, host/settings, run/addon_files).
  options: {}
  short_description: Install the default pod network
EXAMPLES: |
  - name: Install the default pod network
    pinion.cluster.default_network:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
