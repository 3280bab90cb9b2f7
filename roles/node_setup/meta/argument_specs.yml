---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      access_ip:
        description: The address that other nodes dial, where it differs from ip.
        type: str
      additional_no_proxy:
        description: More hosts for the computed no_proxy.
        type: str
      ansible_host:
        description: The address that Ansible connects to. It is never used as the node's IP.
        type: str
      cni_binary_checksum:
        description: The SHA-256 sum of the CNI plugins archive.
        type: str
      cni_download_url:
        description: The URL of the CNI plugins archive, ahead of files_repo.
        type: str
      cni_version:
        description: The version of the CNI plugins. Unset, it is the pinned one.
        type: str
      container_manager:
        description: The engine to install on a bare host. Unset, it is the one that the host runs, else containerd.
        type: str
        choices:
          - containerd
          - crio
          - docker
      containerd_archive_checksum:
        description: The SHA-256 sum of the containerd archive.
        type: str
      containerd_download_url:
        description: The URL of the containerd archive, ahead of files_repo.
        type: str
      containerd_registries_mirrors:
        description: 'Mirrors for containerd: a list of prefix, server and mirrors (host, capabilities, skip_verify, override_path, ca, client, header).'
        type: list
        elements: dict
      containerd_registry_auth:
        description: 'Credentials for containerd: a list of registry with username and password, or auth.'
        type: list
        elements: dict
      containerd_static_binary:
        description: Install containerd's static build. Unset, a host gets it if its glibc is older than 2.34.
        type: bool
        default: false
      containerd_version:
        description: The version of containerd. Unset, it is the pinned one.
        type: str
      coredns_image_repo:
        description: The whole repository of the CoreDNS image. It must end in /coredns.
        type: str
      coredns_image_tag:
        description: The tag of the CoreDNS image. Unset, it is kubeadm's choice.
        type: str
      cpu_isolation_enabled:
        description: Divide the host's cores into pools.
        type: bool
        default: false
      cpu_isolation_exclusive_cores:
        description: How many cores are exclusive. With neither this nor a list, they are the running kernel's isolated cores.
        type: raw
      cpu_isolation_exclusive_cpus:
        description: The exclusive CPUs, in place of a count.
        type: str
      cpu_isolation_extra_kernel_args:
        description: More kernel arguments.
        type: list
        elements: str
      cpu_isolation_hugepages:
        description: Page size (2M, 1G) to a count, which follows the pools, or to a map of NUMA node to count.
        type: dict
      cpu_isolation_layout:
        description: packed fills one NUMA node first, and spread alternates.
        type: str
        default: packed
        choices:
          - packed
          - spread
      cpu_isolation_load_balancing:
        description: false adds domain to isolcpus, for programs that pin each thread.
        type: bool
        default: true
      cpu_isolation_method:
        description: cpuset enforces the pools with no kernel arguments and no reboot.
        type: str
        default: kernel
        choices:
          - kernel
          - cpuset
      cpu_isolation_near:
        description: An interface on whose NUMA node packed starts.
        type: str
      cpu_isolation_reboot:
        description: 'Which hosts may reboot: those not yet joined (new), joined ones too (rolling), or none.'
        type: str
        default: new
        choices:
          - new
          - rolling
          - never
      cpu_isolation_replace_existing:
        description: Replace a kernel argument or tuned profile that contradicts the plan.
        type: bool
        default: false
      cpu_isolation_shared_cores:
        description: How many cores form the shared pool.
        type: raw
      cpu_isolation_shared_cpus:
        description: The shared CPUs, in place of a count.
        type: str
      cpu_pinning_cmk_compat:
        description: Offer CMK's resource name, label, variables and cmk isolate.
        type: bool
        default: false
      cpu_pinning_local_memory:
        description: Bind a pinned container's memory and hugepages to its cores' NUMA nodes.
        type: bool
        default: false
      cpu_pinning_metrics_address:
        description: Where the agent serves Prometheus metrics, as HOST:PORT. Empty serves none.
        type: str
        default: 127.0.0.1:9479
      cpu_pinning_migrate:
        description: Take over from CMK or another live pinner, under a drain.
        type: bool
        default: false
      cpu_pinning_mode:
        description: 'Who pins containers on an isolated node: Pinion''s agent, kubelet''s static policy, or nobody. Unset, a static policy in the inventory or on an adopted node means kubelet.'
        type: str
        default: agent
        choices:
          - agent
          - kubelet
          - none
      cpu_pinning_strict_numa:
        description: In kubelet mode, give a Guaranteed pod whole cores, and its memory, hugepages and devices, all on one NUMA node.
        type: bool
        default: false
      cpu_pinning_taint:
        description: Taint an isolated node with pinion.io/cpu-pinning=true:NoSchedule, or with CMK's cmk=true:NoSchedule, to keep other pods off it.
        type: bool
        default: false
      cri_dockerd_archive_checksum:
        description: The SHA-256 sum of the cri-dockerd archive.
        type: str
      cri_dockerd_download_url:
        description: The URL of the cri-dockerd archive, ahead of files_repo.
        type: str
      cri_dockerd_version:
        description: The version of cri-dockerd. Unset, it is the pinned one.
        type: str
      cri_socket:
        description: The engine's CRI endpoint, where it is not the usual one.
        type: str
      crictl_binary_checksum:
        description: The SHA-256 sum of the crictl archive.
        type: str
      crictl_download_url:
        description: The URL of the crictl archive, ahead of files_repo.
        type: str
      crictl_version:
        description: The version of crictl. Unset, it is the pinned one.
        type: str
      crio_archive_checksum:
        description: The SHA-256 sum of the CRI-O bundle.
        type: str
      crio_download_url:
        description: The URL of the CRI-O bundle, ahead of files_repo.
        type: str
      crio_insecure_registries:
        description: Registries that CRI-O reaches without verified TLS.
        type: list
        elements: str
      crio_version:
        description: The version of CRI-O. Unset, it is the pinned one.
        type: str
      deploy_container_engine:
        description: false uses the host's engine as it is.
        type: bool
        default: true
      dl_k8s_io_url:
        description: Takes the place of https://dl.k8s.io, ahead of files_repo.
        type: str
      docker_image_repo:
        description: Takes the place of docker.io, ahead of registry_host.
        type: str
      docker_insecure_registries:
        description: Registries that Docker reaches without verified TLS.
        type: list
        elements: str
      docker_registry_mirrors:
        description: Mirrors of Docker Hub.
        type: list
        elements: str
      download_ca_file:
        description: A PEM file on the host with the CA of that mirror.
        type: str
      etcd_binary_checksum:
        description: The SHA-256 sum of that archive.
        type: str
      etcd_download_url:
        description: The URL of its archive, ahead of files_repo.
        type: str
      etcd_image_repo:
        description: The whole repository of the etcd image. It must end in /etcd.
        type: str
      etcd_image_tag:
        description: The tag of the etcd image. Unset, it is kubeadm's choice, or the running one where etcd cannot go there.
        type: str
      etcd_listen_metrics_urls:
        description: On a host of etcd, more URLs at which etcd serves its metrics, in place of etcd_metrics_port.
        type: str
      etcd_version:
        description: The version of an etcd service. Unset, it is the pinned one, or a later one that runs. A stacked etcd has etcd_image_tag.
        type: str
      eviction_hard:
        description: Hard eviction thresholds, by signal.
        type: dict
      file_checksums:
        description: SHA-256 sums by ORIGINAL-HOST/ORIGINAL-PATH. They add to the pinned sums and override them.
        type: dict
      files_repo:
        description: A mirror of every release file, laid out as ORIGINAL-HOST/ORIGINAL-PATH.
        type: str
      flannel_image_repo:
        description: The whole repository of the flannel image.
        type: str
      flannel_init_image_repo:
        description: The whole repository of flannel's CNI plugin image.
        type: str
      flannel_version:
        description: The version of flannel. Unset, it is the pinned one.
        type: str
      gcr_image_repo:
        description: Takes the place of gcr.io, ahead of registry_host.
        type: str
      get_helm_url:
        description: Takes the place of https://get.helm.sh, ahead of files_repo.
        type: str
      github_image_repo:
        description: Takes the place of ghcr.io, ahead of registry_host.
        type: str
      github_url:
        description: Takes the place of https://github.com, ahead of files_repo.
        type: str
      helm_archive_checksum:
        description: The SHA-256 sum of the Helm archive.
        type: str
      helm_download_url:
        description: The URL of the Helm archive, ahead of files_repo.
        type: str
      helm_version:
        description: The version of the helm program. Unset, it is the pinned one.
        type: str
      http_proxy:
        description: The proxy for HTTP.
        type: str
      https_proxy:
        description: The proxy for HTTPS.
        type: str
      https_proxy_cert_file:
        description: A PEM file on the host with the proxy's CA, for downloads and the engine.
        type: str
      ip:
        description: The address that kubelet and the control plane bind. Unset, it is that of the default route.
        type: str
      kube_cpu_reserved:
        description: CPU kept for Kubernetes' daemons.
        type: str
      kube_ephemeral_storage_reserved:
        description: Disk space kept for them.
        type: str
      kube_image_repo:
        description: Takes the place of registry.k8s.io, ahead of registry_host.
        type: str
      kube_memory_reserved:
        description: Memory kept for them.
        type: str
      kube_override_hostname:
        description: The name of the Node object. Unset, it is the inventory hostname.
        type: str
      kube_pid_reserved:
        description: Process ids kept for them.
        type: str
      kubeadm_binary_checksum:
        description: The SHA-256 sum of kubeadm.
        type: str
      kubeadm_download_url:
        description: The URL of kubeadm, ahead of files_repo.
        type: str
      kubeadm_ignore_preflight_errors:
        description: kubeadm preflight checks whose failure is only a warning.
        type: list
        elements: str
      kubectl_binary_checksum:
        description: The SHA-256 sum of kubectl.
        type: str
      kubectl_download_url:
        description: The URL of kubectl, ahead of files_repo.
        type: str
      kubelet_binary_checksum:
        description: The SHA-256 sum of kubelet.
        type: str
      kubelet_config_extra_args:
        description: KubeletConfiguration fields, merged over Pinion's.
        type: dict
      kubelet_cpu_manager_policy:
        description: kubelet's CPU manager policy.
        type: str
        choices:
          - none
          - static
      kubelet_cpu_manager_policy_options:
        description: That policy's options.
        type: dict
      kubelet_custom_flags:
        description: More command-line flags, each as --name=value.
        type: list
        elements: str
      kubelet_download_url:
        description: The URL of kubelet, ahead of files_repo.
        type: str
      kubelet_fail_cgroup_v1:
        description: false lets kubelet 1.35 and later run on cgroup v1.
        type: bool
        default: true
      kubelet_fail_swap_on:
        description: Turn the host's swap off. false lets kubelet run with it.
        type: bool
        default: true
      kubelet_feature_gates:
        description: Feature gates for kubelet, in place of kube_feature_gates.
        type: list
        elements: str
      kubelet_max_pods:
        description: The most pods on the node.
        type: int
        default: 110
      kubelet_topology_manager_policy:
        description: The Topology Manager's policy. Unset, isolated nodes use best-effort.
        type: str
        choices:
          - none
          - best-effort
          - restricted
          - single-numa-node
      kubelet_topology_manager_scope:
        description: What the Topology Manager aligns.
        type: str
        choices:
          - container
          - pod
      multus_image_repo:
        description: The whole repository of the Multus image.
        type: str
      multus_version:
        description: The version of Multus. Unset, it is the pinned one.
        type: str
      no_proxy:
        description: Hosts that bypass the proxy, separated by commas. Unset, it is the nodes, the load balancer, both subnets, loopback and the cluster's domains.
        type: str
      no_proxy_exclude_workers:
        description: Leave other workers out of the computed no_proxy, as happens anyway above 500 nodes.
        type: bool
        default: false
      node_labels:
        description: Labels for the Node.
        type: dict
      node_taints:
        description: Taints for the Node, each as key=value:Effect or key:Effect.
        type: list
        elements: str
      pod_infra_image_repo:
        description: The whole repository of the pause image.
        type: str
      quay_image_repo:
        description: Takes the place of quay.io, ahead of registry_host.
        type: str
      registry_host:
        description: A registry that holds every image, in place of upstream's.
        type: str
      registry_insecure:
        description: Reach registry_host over plain HTTP or unverified TLS.
        type: bool
        default: false
      registry_password:
        description: That user's password.
        type: str
      registry_username:
        description: The user at registry_host.
        type: str
      runc_binary_checksum:
        description: The SHA-256 sum of runc.
        type: str
      runc_download_url:
        description: The URL of runc, ahead of files_repo.
        type: str
      runc_version:
        description: The version of runc. Unset, it is the pinned one.
        type: str
      sriov_cni_image_repo:
        description: The whole repository of its image.
        type: str
      sriov_cni_version:
        description: The version of sriov-cni. Unset, it is the pinned one.
        type: str
      sriov_device_plugin_image_repo:
        description: The whole repository of its image.
        type: str
      sriov_device_plugin_version:
        description: The version of the SR-IOV device plugin. Unset, it is the pinned one.
        type: str
      storage_googleapis_url:
        description: Takes the place of https://storage.googleapis.com, ahead of files_repo.
        type: str
      system_cpu_reserved:
        description: CPU kept for the operating system.
        type: str
      system_ephemeral_storage_reserved:
        description: Disk space kept for it.
        type: str
      system_memory_reserved:
        description: Memory kept for it.
        type: str
      system_pid_reserved:
        description: Process ids kept for it.
        type: str
      whereabouts_version:
        description: The version of whereabouts. Unset, it is the pinned one.
        type: str
    short_description: Install the engine and kubelet, isolate CPUs and install pinning, on each host
