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
      ansible_host:
        description: The address that Ansible connects to. It is never used as the node's IP.
        type: str
      apiserver_loadbalancer_domain_name:
        description: The DNS name of that load balancer.
        type: str
      apiserver_proxy_port:
        description: The loopback port of each node's proxy to the API servers.
        type: int
        default: 6444
      cluster_name:
        description: The cluster's name.
        type: str
        default: cluster.local
      dns_domain:
        description: The DNS domain of Services. Unset, it is cluster_name.
        type: str
      etcd_data_dir:
        description: Where etcd keeps its data.
        type: str
        default: /var/lib/etcd
      etcd_deployment_type:
        description: The etcd group decides what a new cluster gets. Set to kubeadm, this keeps etcd stacked where that group has only some of the control planes.
        type: str
        default: kubeadm
        choices:
          - kubeadm
          - host
          - docker
      etcd_listen_metrics_urls:
        description: On a host of etcd, more URLs at which etcd serves its metrics, in place of etcd_metrics_port.
        type: str
      etcd_quota_backend_bytes:
        description: The size at which etcd stops taking writes. Unset, a new etcd has 2 GiB and a running one keeps its own.
        type: int
      force_unlock:
        description: Take the cluster's lock from another run.
        type: bool
        default: false
      ip:
        description: The address that kubelet and the control plane bind. Unset, it is that of the default route.
        type: str
      kube_apiserver_port:
        description: The port of each API server.
        type: int
        default: 6443
      kube_encrypt_secret_data:
        description: Encrypt Secrets in etcd, those that are there too. It cannot be turned off again.
        type: bool
        default: false
      kube_feature_gates:
        description: Feature gates for every component, each as Name=true or Name=false.
        type: list
        elements: str
      kube_kubeadm_apiserver_extra_args:
        description: More flags for the API server, named without dashes.
        type: dict
      kube_kubeadm_controller_extra_args:
        description: More flags for the controller manager.
        type: dict
      kube_kubeadm_scheduler_extra_args:
        description: More flags for the scheduler.
        type: dict
      kube_override_hostname:
        description: The name of the Node object. Unset, it is the inventory hostname.
        type: str
      kube_version:
        description: The Kubernetes version, 1.33 to 1.37, with its patch number. Unset, a cluster or a backup keeps its minor version.
        type: str
        default: 1.36.3
      kubeadm_ignore_preflight_errors:
        description: kubeadm preflight checks whose failure is only a warning.
        type: list
        elements: str
      kubernetes_audit:
        description: Write the API server's audit log.
        type: bool
        default: false
      loadbalancer_apiserver:
        description: Your own load balancer in front of the API servers, as address and port. Unset, every node runs a local proxy.
        type: dict
      node_labels:
        description: Labels for the Node.
        type: dict
      node_taints:
        description: Taints for the Node, each as key=value:Effect or key:Effect.
        type: list
        elements: str
      supplementary_addresses_in_ssl_keys:
        description: More names and addresses for the API server's certificate.
        type: list
        elements: str
    short_description: Look at every host and at the cluster, report all problems together, and take the cluster's lock
