# One pod on each worker, with two extra interfaces, a pinned container and a sidecar. run.sh fills in IMAGE.
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata:
  name: bridge-conf
spec:
  config: |
    {"cniVersion": "0.3.1", "type": "bridge", "bridge": "br-demo", "ipam": {"type": "host-local", "subnet": "198.51.100.0/24"}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: demo
spec:
  selector:
    matchLabels: {app: demo}
  template:
    metadata:
      labels: {app: demo}
      annotations:
        k8s.v1.cni.cncf.io/networks: bridge-conf@eth1, bridge-conf@eth2
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: pinned
          image: IMAGE
          command: [sh, -c, "grep Cpus_allowed_list /proc/self/status; exec sleep 86400"]
          resources:
            limits: {pinion.io/exclusive-cores: 1}
        - name: sidecar
          image: IMAGE
          command: [sh, -c, "grep Cpus_allowed_list /proc/self/status; exec sleep 86400"]
