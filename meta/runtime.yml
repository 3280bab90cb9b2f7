---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
plugin_routing:
  modules:
    addons:
      action_plugin: pinion.cluster.run
    admin_kubeconfig:
      action_plugin: pinion.cluster.run
    anonymous_access:
      action_plugin: pinion.cluster.run
    api_proxy:
      action_plugin: pinion.cluster.run
    backup_file:
      action_plugin: pinion.cluster.run
    certificates:
      action_plugin: pinion.cluster.run
    closing:
      action_plugin: pinion.cluster.run
    cluster_lock:
      action_plugin: pinion.cluster.run
    cluster_restored:
      action_plugin: pinion.cluster.run
    cluster_state:
      action_plugin: pinion.cluster.run
    control_plane_keys:
      action_plugin: pinion.cluster.run
    control_plane_mend:
      action_plugin: pinion.cluster.run
    default_network:
      action_plugin: pinion.cluster.run
    encryption_key:
      action_plugin: pinion.cluster.run
    etcd_authority:
      action_plugin: pinion.cluster.run
    etcd_member:
      action_plugin: pinion.cluster.run
    etcd_restore:
      action_plugin: pinion.cluster.run
    etcd_servers:
      action_plugin: pinion.cluster.run
    etcd_service:
      action_plugin: pinion.cluster.run
    etcd_snapshot:
      action_plugin: pinion.cluster.run
    firewall:
      action_plugin: pinion.cluster.run
    host_resolver:
      action_plugin: pinion.cluster.run
    join_token:
      action_plugin: pinion.cluster.run
    kernel_args:
      action_plugin: pinion.cluster.run
    kubeconfig_file:
      action_plugin: pinion.cluster.run
    kubelet_certificate:
      action_plugin: pinion.cluster.run
    kubelet_certificate_sign:
      action_plugin: pinion.cluster.run
    kubelet_serving:
      action_plugin: pinion.cluster.run
    latency_cores:
      action_plugin: pinion.cluster.run
    latency_measure:
      action_plugin: pinion.cluster.run
    latency_report:
      action_plugin: pinion.cluster.run
    multus:
      action_plugin: pinion.cluster.run
    multus_canary:
      action_plugin: pinion.cluster.run
    multus_node:
      action_plugin: pinion.cluster.run
    multus_sync:
      action_plugin: pinion.cluster.run
    multus_takeover:
      action_plugin: pinion.cluster.run
    node_delete:
      action_plugin: pinion.cluster.run
    node_disown:
      action_plugin: pinion.cluster.run
    node_drain:
      action_plugin: pinion.cluster.run
    node_facts:
      action_plugin: pinion.cluster.run
    node_join:
      action_plugin: pinion.cluster.run
    node_labels:
      action_plugin: pinion.cluster.run
    node_lookup:
      action_plugin: pinion.cluster.run
    node_missing:
      action_plugin: pinion.cluster.run
    node_reboot:
      action_plugin: pinion.cluster.run
    node_register:
      action_plugin: pinion.cluster.run
    node_release:
      action_plugin: pinion.cluster.run
    node_reset:
      action_plugin: pinion.cluster.run
    node_serving:
      action_plugin: pinion.cluster.run
    node_setup:
      action_plugin: pinion.cluster.run
    pinning_verify:
      action_plugin: pinion.cluster.run
    plan:
      action_plugin: pinion.cluster.run
    policy_rules:
      action_plugin: pinion.cluster.run
    preflight:
      action_plugin: pinion.cluster.run
    secrets_rewrite:
      action_plugin: pinion.cluster.run
    settings:
      action_plugin: pinion.cluster.run
    sriov_ports:
      action_plugin: pinion.cluster.run
    stop:
      action_plugin: pinion.cluster.run
    summary:
      action_plugin: pinion.cluster.run
    takeover_cluster:
      action_plugin: pinion.cluster.run
    takeover_host:
      action_plugin: pinion.cluster.run
    takeover_report:
      action_plugin: pinion.cluster.run
    verify:
      action_plugin: pinion.cluster.run
    whereabouts_free:
      action_plugin: pinion.cluster.run
requires_ansible: '>=2.16.0'
