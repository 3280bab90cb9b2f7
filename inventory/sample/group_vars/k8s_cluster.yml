---
# These apply to every node. docs/variables.md lists all variables.
kube_version: 1.36.3

# flannel, calico or cilium. It cannot change once the cluster is built.
kube_network_plugin: flannel
kube_network_plugin_multus: true

# docs/addons.md has the other add-ons.
# metrics_server_enabled: true

# Neither range may overlap the hosts' network. This one has room for 64 nodes.
kube_pods_subnet: 10.233.64.0/18
kube_service_addresses: 10.233.0.0/18

# Writes artifacts/admin.conf beside hosts.ini.
kubeconfig_localhost: true
