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
    - name: shutdown-delay-duration
      value: 4s
    - name: shutdown-watch-termination-grace-period
      value: 5s
  extraVolumes: []
apiVersion: kubeadm.k8s.io/v1beta4
clusterName: cluster.local
controlPlaneEndpoint: 127.0.0.1:6444
controllerManager:
  extraArgs:
    - name: node-cidr-mask-size
      value: "24"
dns:
  imageRepository: registry.k8s.io/coredns
  imageTag: v1.14.2
etcd:
  local:
    dataDir: /var/lib/etcd
    imageTag: 3.6.8-0
imageRepository: registry.k8s.io
kind: ClusterConfiguration
kubernetesVersion: v1.36.0
networking:
  dnsDomain: cluster.local
  podSubnet: 10.233.64.0/18
  serviceSubnet: 10.233.0.0/18
proxy:
  disabled: false
scheduler:
  extraArgs: []
---
apiVersion: kubelet.config.k8s.io/v1beta1
cgroupDriver: systemd
failCgroupV1: true
kind: KubeletConfiguration
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
conntrack: {}
featureGates: {}
ipvs:
  strictARP: false
kind: KubeProxyConfiguration
mode: iptables
