---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      etcd_binary_checksum:
        description: The SHA-256 sum of that archive.
        type: str
      etcd_compaction_retention:
        description: The hours of history that etcd keeps.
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
      etcd_download_url:
        description: The URL of its archive, ahead of files_repo.
        type: str
      etcd_election_timeout:
        description: The milliseconds without one before an election. With only etcd_heartbeat_interval set, it is 5000.
        type: int
      etcd_heartbeat_interval:
        description: The milliseconds between a leader's heartbeats. With only etcd_election_timeout set, it is a twentieth of that.
        type: int
      etcd_image_repo:
        description: The whole repository of the etcd image. It must end in /etcd.
        type: str
      etcd_image_tag:
        description: The tag of the etcd image. Unset, it is kubeadm's choice, or the running one where etcd cannot go there.
        type: str
      etcd_listen_metrics_urls:
        description: On a host of etcd, more URLs at which etcd serves its metrics, in place of etcd_metrics_port.
        type: str
      etcd_log_level:
        description: How much it logs.
        type: str
        choices:
          - debug
          - info
          - warn
          - error
          - panic
          - fatal
      etcd_max_request_bytes:
        description: The largest request.
        type: int
      etcd_metrics:
        description: How much it measures.
        type: str
        choices:
          - basic
          - extensive
      etcd_metrics_port:
        description: Also serve its metrics on this port of the node's address, without TLS.
        type: int
      etcd_quota_backend_bytes:
        description: The size at which etcd stops taking writes. Unset, a new etcd has 2 GiB and a running one keeps its own.
        type: int
      etcd_snapshot_count:
        description: The writes between its own snapshots.
        type: int
      etcd_tls_cipher_suites:
        description: etcd's ciphers.
        type: list
        elements: str
      etcd_version:
        description: The version of an etcd service. Unset, it is the pinned one, or a later one that runs. A stacked etcd has etcd_image_tag.
        type: str
    short_description: Run the members of an etcd that is not stacked
