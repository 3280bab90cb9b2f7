apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  name: pinion-canary
  namespace: kube-system
  labels:
    app.kubernetes.io/managed-by: pinion
spec:
  config: '{"cniVersion": "0.3.1", "name": "pinion-canary", "type": "bridge", "bridge": "{{ .Bridge }}"}'
