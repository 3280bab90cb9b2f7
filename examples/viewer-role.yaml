# All that `pinion status` and `pinion doctor` read. Give it to someone with:
#   kubectl create clusterrolebinding pinion-viewer --clusterrole=pinion-viewer --user=NAME
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pinion-viewer
rules:
  - apiGroups: [""]
    resources: [nodes, pods, events]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [list]
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-flannel-cfg, calico-config, canal-config, kube-router-cfg, cilium-config, multus-daemon-config]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [pinion-run]
    verbs: [get]
