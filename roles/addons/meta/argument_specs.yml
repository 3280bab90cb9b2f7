---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      cert_manager_enabled:
        description: Install cert-manager.
        type: bool
        default: false
      cluster_addons:
        description: Your own charts and manifests, installed in this order. docs/addons.md has the keys.
        type: list
        elements: dict
      helm_enabled:
        description: Install the helm program on the control planes. Pinion itself does not need it.
        type: bool
        default: false
      local_path_provisioner_enabled:
        description: Install the local-path provisioner, for volumes on a node's own disk.
        type: bool
        default: false
      metallb_enabled:
        description: Install MetalLB, for Services of the type LoadBalancer.
        type: bool
        default: false
      metrics_server_enabled:
        description: Install metrics-server, for kubectl top and autoscalers.
        type: bool
        default: false
    short_description: Install, change and remove the add-ons, and apply CoreDNS's settings
