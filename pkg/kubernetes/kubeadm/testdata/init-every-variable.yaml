apiVersion: kubeadm.k8s.io/v1beta4
bootstrapTokens:
  - ttl: 1m
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 192.0.2.1
  bindPort: 7443
nodeRegistration:
  criSocket: unix:///run/engine.sock
  ignorePreflightErrors:
    - Swap
    - NumCPU
  name: first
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
      value: "7"
    - name: audit-log-maxbackup
      value: "10"
    - name: audit-log-maxsize
      value: "100"
    - name: audit-log-path
      value: /var/log/kubernetes/audit/kube-apiserver-audit.log
    - name: audit-policy-file
      value: /etc/kubernetes/pinion/audit-policy.yaml
    - name: encryption-provider-config
      value: /etc/kubernetes/pinion/encryption.yaml
    - name: feature-gates
      value: A=true,B=false
    - name: oidc-username-prefix
      value: 'a: #b'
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
apiVersion: kubeadm.k8s.io/v1beta4
clusterName: site.example
controlPlaneEndpoint: 127.0.0.1:6444
controllerManager:
  extraArgs:
    - name: feature-gates
      value: C=true
    - name: node-cidr-mask-size
      value: "26"
dns:
  imageRepository: mirror.example/dns
  imageTag: v1.12.9
etcd:
  local:
    dataDir: /srv/etcd
    extraArgs:
      - name: quota-backend-bytes
        value: "4294967296"
    imageTag: 3.6.7-0
imageRepository: mirror.example/k8s
kind: ClusterConfiguration
kubernetesVersion: v1.36.3
networking:
  dnsDomain: svc.example
  podSubnet: 10.8.0.0/16
  serviceSubnet: 10.9.0.0/20
proxy:
  disabled: false
scheduler:
  extraArgs:
    - name: feature-gates
      value: A=true,B=false
    - name: v
      value: "4"
---
apiVersion: kubelet.config.k8s.io/v1beta1
cgroupDriver: systemd
failCgroupV1: false
kind: KubeletConfiguration
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
conntrack:
  maxPerCore: 0
  tcpCloseWaitTimeout: 0s
  tcpEstablishedTimeout: 2h0m0s
featureGates:
  A: true
  B: false
ipvs:
  strictARP: true
kind: KubeProxyConfiguration
mode: ipvs
