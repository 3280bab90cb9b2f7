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
patches:
  directory: /etc/kubernetes/pinion-patches
skipPhases:
  - show-join-command
---
apiServer:
  certSANs:
    - 127.0.0.1
    - API.example.org
  extraArgs:
    - name: admission-control-config-file
      value: /etc/kubernetes/pinion/config-d6de22206751-admission.json
    - name: disable-admission-plugins
      value: Priority
    - name: kubelet-certificate-authority
      value: /etc/kubernetes/pki/ca.crt
    - name: oidc-ca-file
      value: /srv/id.pem
    - name: oidc-client-id
      value: k
    - name: oidc-issuer-url
      value: https://id.example
    - name: shutdown-delay-duration
      value: 4s
    - name: shutdown-watch-termination-grace-period
      value: 5s
    - name: tls-cipher-suites
      value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305
    - name: tls-min-version
      value: VersionTLS12
  extraVolumes:
    - hostPath: /etc/kubernetes/pinion
      mountPath: /etc/kubernetes/pinion
      name: pinion
      pathType: Directory
      readOnly: true
    - hostPath: /srv/id.pem
      mountPath: /srv/id.pem
      name: oidc-ca
      pathType: File
      readOnly: true
apiVersion: kubeadm.k8s.io/v1beta4
clusterName: cluster.local
controlPlaneEndpoint: 127.0.0.1:6444
controllerManager:
  extraArgs:
    - name: node-cidr-mask-size
      value: "24"
    - name: tls-cipher-suites
      value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305
    - name: tls-min-version
      value: VersionTLS12
dns:
  imageRepository: registry.k8s.io/coredns
  imageTag: v1.14.2
etcd:
  local:
    dataDir: /var/lib/etcd
    extraArgs:
      - name: cipher-suites
        value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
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
    - name: tls-cipher-suites
      value: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305
    - name: tls-min-version
      value: VersionTLS12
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
