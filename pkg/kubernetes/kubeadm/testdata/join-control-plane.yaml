apiVersion: kubeadm.k8s.io/v1beta4
caCertPath: /etc/kubernetes/pki/ca.crt
controlPlane:
  localAPIEndpoint:
    advertiseAddress: 192.0.2.1
    bindPort: 6443
discovery:
  file:
    kubeConfigPath: /run/discovery.conf
  tlsBootstrapToken: abcdef.0123456789abcdef
kind: JoinConfiguration
nodeRegistration:
  criSocket: unix:///run/engine.sock
  ignorePreflightErrors:
    - Swap
  name: node1
