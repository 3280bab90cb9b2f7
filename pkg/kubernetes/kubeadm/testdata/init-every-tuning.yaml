apiVersion: kubeadm.k8s.io/v1beta4
bootstrapTokens:
  - ttl: 1m
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 192.0.2.1
  bindPort: 6443
nodeRegistration:
  criSocket: unix:///run/engine.sock
  ignorePreflightErrors:
    - Swap
  name: node1
  taints: []
skipPhases:
  - show-join-command
---
apiServer:
  certSANs:
    - 127.0.0.1
    - API.example.org
  extraArgs:
    - name: audit-log-maxage
      value: "6"
    - name: audit-log-maxbackup
      value: "0"
    - name: audit-log-maxsize
      value: "8"
    - name: audit-log-path
      value: /var/log/kubernetes/audit/kube-apiserver-audit.log
    - name: audit-policy-file
      value: /etc/kubernetes/pinion/audit-policy.yaml
    - name: default-not-ready-toleration-seconds
      value: "3"
    - name: default-unreachable-toleration-seconds
      value: "4"
    - name: enable-aggregator-routing
      value: "true"
    - name: etcd-compaction-interval
      value: 2m0s
    - name: event-ttl
      value: 5h0m0s
    - name: feature-gates
      value: A=true
    - name: kubelet-preferred-address-types
      value: InternalIP,Hostname
    - name: profiling
      value: "false"
    - name: request-timeout
      value: 1m1s
    - name: runtime-config
      value: a/v1=true,b/v1=false
    - name: service-account-lookup
      value: "false"
    - name: service-node-port-range
      value: 20000-40000
    - name: shutdown-delay-duration
      value: 4s
    - name: shutdown-watch-termination-grace-period
      value: 5s
  extraVolumes:
    - hostPath: /var/log/kubernetes/audit
      mountPath: /var/log/kubernetes/audit
      name: audit-log
      pathType: DirectoryOrCreate
    - hostPath: /etc/kubernetes/pinion
      mountPath: /etc/kubernetes/pinion
      name: pinion
      pathType: Directory
      readOnly: true
    - hostPath: /srv/a
      mountPath: /a
      name: a
      pathType: ""
      readOnly: true
apiVersion: kubeadm.k8s.io/v1beta4
clusterName: cluster.local
controlPlaneEndpoint: 127.0.0.1:6444
controllerManager:
  extraArgs:
    - name: bind-address
      value: '::'
    - name: feature-gates
      value: C=true
    - name: leader-elect-lease-duration
      value: 12s
    - name: leader-elect-renew-deadline
      value: 13s
    - name: node-cidr-mask-size
      value: "24"
    - name: node-monitor-grace-period
      value: 9s
    - name: node-monitor-period
      value: 10s
    - name: profiling
      value: "false"
    - name: terminated-pod-gc-threshold
      value: "11"
  extraVolumes:
    - hostPath: /srv/c
      mountPath: /c
      name: c
      pathType: ""
dns:
  imageRepository: registry.k8s.io/coredns
  imageTag: v1.14.2
etcd:
  local:
    dataDir: /var/lib/etcd
    extraArgs:
      - name: auto-compaction-retention
        value: "18"
      - name: election-timeout
        value: "170"
      - name: heartbeat-interval
        value: "16"
      - name: log-level
        value: warn
      - name: max-request-bytes
        value: "20000000"
      - name: metrics
        value: extensive
      - name: snapshot-count
        value: "19"
    imageTag: 3.6.8-0
imageRepository: registry.k8s.io
kind: ClusterConfiguration
kubernetesVersion: v1.36.3
networking:
  dnsDomain: cluster.local
  podSubnet: 10.233.64.0/18
  serviceSubnet: 10.233.0.0/18
proxy:
  disabled: false
scheduler:
  extraArgs:
    - name: bind-address
      value: 0.0.0.0
    - name: feature-gates
      value: S=true
    - name: leader-elect-lease-duration
      value: 14s
    - name: leader-elect-renew-deadline
      value: 15s
    - name: profiling
      value: "true"
  extraVolumes:
    - hostPath: /srv/s
      mountPath: /s
      name: s
      pathType: File
---
apiVersion: kubelet.config.k8s.io/v1beta1
cgroupDriver: systemd
failCgroupV1: true
kind: KubeletConfiguration
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
bindAddress: 192.0.2.21
clientConnection:
  burst: 35
  qps: 34
configSyncPeriod: 28m0s
conntrack:
  maxPerCore: 0
  min: 33
enableProfiling: true
featureGates:
  P: true
healthzBindAddress: 0.0.0.0:23
iptables:
  masqueradeAll: true
  masqueradeBit: 25
  minSyncPeriod: 27s
  syncPeriod: 26s
ipvs:
  excludeCIDRs:
    - 10.29.0.0/16
  minSyncPeriod: 27s
  scheduler: lc
  strictARP: false
  syncPeriod: 26s
  tcpFinTimeout: 31s
  tcpTimeout: 30s
  udpTimeout: 32s
kind: KubeProxyConfiguration
metricsBindAddress: 0.0.0.0:22
mode: iptables
nftables:
  masqueradeAll: true
  masqueradeBit: 25
  minSyncPeriod: 27s
  syncPeriod: 26s
nodePortAddresses:
  - 10.24.0.0/16
oomScoreAdj: -36
