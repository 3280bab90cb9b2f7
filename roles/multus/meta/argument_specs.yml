---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      kube_network_plugin_multus:
        description: Run Multus. false removes Pinion's Multus and leaves any other alone.
        type: bool
        default: true
      multus_cni_bin_dir:
        description: Where the Multus pod mounts the plugin directory. Unset, it is /host/opt/cni/bin.
        type: str
      multus_cni_bin_dir_host:
        description: Which of the engine's CNI plugin directories gets Multus.
        type: str
      multus_cni_conf_dir:
        description: 'No effect: the Multus pod does not mount the config directory.'
        type: str
      multus_cni_conf_dir_host:
        description: The host's CNI config directory. It must be the engine's, which is the default.
        type: str
      multus_cni_run_dir:
        description: Where the Multus pod mounts the run directory. Unset, it is /host/run.
        type: str
      multus_cni_run_dir_host:
        description: The host's run directory, which the pod mounts if the engine needs that.
        type: str
        default: /run
      multus_cni_version:
        description: 'Only checked: Multus always takes the default network''s cniVersion, with a warning if this differs.'
        type: str
      multus_conf_file:
        description: auto, or a Multus config on the host whose keys are added to the live config.
        type: str
        default: auto
      multus_daemonset_patch:
        description: A strategic merge patch for the engine's DaemonSet.
        type: dict
      multus_default_network_file:
        description: The name of the default network's file in the CNI config directory. Unset, it is the config of kube_network_plugin.
        type: str
      multus_global_namespaces:
        description: The namespaces all of whose networks are shared.
        type: list
        elements: str
      multus_image_repo:
        description: The whole repository of the Multus image.
        type: str
      multus_kubeconfig_file_host:
        description: 'No effect: the kubeconfig is in the Multus pod''s own directory.'
        type: str
      multus_log_level:
        description: How much Multus logs.
        type: str
        default: error
        choices:
          - panic
          - error
          - verbose
          - debug
      multus_mode:
        description: thin runs as a CNI binary, and thick as a daemon.
        type: str
        default: thin
        choices:
          - thin
          - thick
      multus_namespace_isolation:
        description: Let pods use only their own namespace's networks and the shared ones. Unset, it is on in a new cluster, and one that has a Multus keeps what it has.
        type: bool
        default: false
      multus_networks:
        description: Secondary networks.
        type: list
        elements: dict
      multus_timeout:
        description: 'The deadline of each wait: for Multus''s pods, the default network''s config and the canaries.'
        type: dict
        default: 300s
      multus_version:
        description: The version of Multus. Unset, it is the pinned one.
        type: str
      whereabouts_reconcile_schedule:
        description: When the whereabouts addresses of pods that vanished are freed, in cron's five fields.
        type: str
        default: '*/15 * * * *'
      whereabouts_version:
        description: The version of whereabouts. Unset, it is the pinned one.
        type: str
    short_description: Label each node's engine and run Multus, taking over from Kubespray's or upstream's
