---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      custom_cni_manifests:
        description: Manifest files on the controller, applied for custom_cni. A relative path starts at the inventory's directory.
        type: list
        elements: str
      enable_network_policy:
        description: Enforce NetworkPolicy under flannel, with kube-network-policies. Calico and Cilium always enforce it.
        type: bool
        default: true
      flannel_backend_type:
        description: How flannel carries traffic between nodes.
        type: str
        default: vxlan
        choices:
          - vxlan
          - host-gw
          - wireguard
      flannel_interface:
        description: The interface that flannel uses.
        type: str
      kube_network_node_prefix:
        description: The prefix length of each node's share of kube_pods_subnet.
        type: int
        default: 24
      kube_network_plugin:
        description: The default network. Pinion installs flannel, calico and cilium, applies your manifests for custom_cni, and installs none for cni and none. The others it can only adopt. Unset, any calico_* variable makes a new cluster's calico.
        type: str
        default: flannel
        choices:
          - flannel
          - cni
          - none
          - custom_cni
          - calico
          - cilium
          - kube-ovn
          - kube-router
          - macvlan
          - cloud
          - weave
      kube_pods_subnet:
        description: The addresses of pods.
        type: str
        default: 10.233.64.0/18
      kube_proxy_conntrack_max_per_core:
        description: Tracked connections per core. 0 keeps the kernel's limit.
        type: int
      kube_proxy_conntrack_tcp_close_wait_timeout:
        description: How long a connection in CLOSE_WAIT is tracked. 0 keeps the kernel's value.
        type: dict
      kube_proxy_conntrack_tcp_established_timeout:
        description: How long an idle connection is tracked. 0 keeps the kernel's value.
        type: dict
      kube_proxy_mode:
        description: How kube-proxy programs Services.
        type: str
        default: iptables
        choices:
          - iptables
          - ipvs
          - nftables
      kube_proxy_remove:
        description: Install no kube-proxy, for a default network that replaces it.
        type: bool
        default: false
      kube_proxy_strict_arp:
        description: Strict ARP in ipvs mode, which MetalLB needs.
        type: bool
        default: false
      kube_service_addresses:
        description: The addresses of Services.
        type: str
        default: 10.233.0.0/18
    short_description: Install the default network or the operator's own manifests, except on an adopted cluster
