# A pod with eth1 on the network fronthaul, which the inventory declares in multus_networks. See docs/add-network.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fronthaul
spec:
  selector:
    matchLabels:
      app: fronthaul
  template:
    metadata:
      labels:
        app: fronthaul
      annotations:
        k8s.v1.cni.cncf.io/networks: default/fronthaul@eth1
    spec:
      terminationGracePeriodSeconds: 1
      # Pinion gives this label to the nodes that have the network.
      nodeSelector:
        networks.pinion.io/fronthaul: "true"
      containers:
        - name: main
          image: docker.io/library/busybox:1.37
          command: [sleep, infinity]
