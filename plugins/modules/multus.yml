---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Each engine in the Nodes' pinion.io/container-engine label gets the DaemonSet kube-multus-ENGINE, and loses it with its last node.
    - The pods bring the binary and the credentials. The role pinion.cluster.multus also sets up the hosts, which keep the live CNI config.
    - absent keeps the CRD and the NetworkAttachmentDefinitions.
  module: multus
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/cluster_settings, all/multus).
    - Records for later tasks of the run (all/multus, run/unproven).
  options:
    engines:
      description: The engines to render. Unset, it is all. A cluster's engines always come from its Nodes.
      type: list
      elements: str
      choices:
        - containerd
        - crio
        - docker
    hosts:
      description: The inventory hosts that multus_node has prepared. The module waits for their pods, and applies multus_networks.
      type: list
      elements: str
    mode:
      description: Unset, it is multus_mode, or else the running mode, or else thin.
      type: str
      choices:
        - thin
        - thick
    state:
      description: rendered only returns the manifests, and needs no cluster. Unset, it follows kube_network_plugin_multus, or else is present.
      type: str
      choices:
        - present
        - absent
        - rendered
    upgrade:
      description: Move a running Multus and whereabouts to the pinned versions. Otherwise they change only to a version that the inventory names.
      type: bool
  short_description: Run one Multus DaemonSet for each container engine
EXAMPLES: |
  - name: Render thick Multus for every engine
    pinion.cluster.multus:
      state: rendered
      mode: thick

  - name: Drop the DaemonSet of an engine whose last node is gone
    pinion.cluster.multus:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  manifests:
    description: The objects, as YAML text.
    type: str
    returned: success
  pending:
    description: Whether any of hosts has yet to be verified or cleaned.
    type: bool
    returned: success
