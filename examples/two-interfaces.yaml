# A pod with two extra interfaces, eth1 and eth2, on a bridge that is local to its node.
#
#   kubectl apply -f examples/two-interfaces.yaml
#   kubectl exec deploy/two-interfaces -- ip addr
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  name: bridge-conf
spec:
  config: |
    {
      "cniVersion": "0.3.1",
      "name": "bridge-conf",
      "type": "bridge",
      "bridge": "br-example",
      "ipam": {"type": "host-local", "subnet": "198.51.100.0/24"}
    }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: two-interfaces
spec:
  selector:
    matchLabels:
      app: two-interfaces
  template:
    metadata:
      labels:
        app: two-interfaces
      annotations:
        k8s.v1.cni.cncf.io/networks: bridge-conf@eth1, bridge-conf@eth2
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: docker.io/library/busybox:1.37
          command: [sleep, infinity]
