# dpdk-testpmd on one VF of the pool fronthaul, on a node in kubelet mode. docs/run-dpdk.md has the steps. Its node needs, for example:
#
#   cpu_isolation_exclusive_cores: 1
#   cpu_isolation_near: ens1f0
#   cpu_isolation_hugepages: {2M: 256}
#   cpu_pinning_mode: kubelet
#   cpu_pinning_strict_numa: true
#
# The image is yours. It needs sh and dpdk-testpmd.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: testpmd
spec:
  # A rolling update would need a second core and a second VF.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: testpmd}
  template:
    metadata:
      labels: {app: testpmd}
      annotations:
        k8s.v1.cni.cncf.io/networks: fh
    spec:
      containers:
        - name: testpmd
          image: registry.example.com/dpdk:24.11
          command:
            - sh
            - -c
            - |
              grep _allowed_list /proc/self/status
              cpus=$(sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status)
              exec dpdk-testpmd -l "$cpus" -a "$PCIDEVICE_PINION_IO_FRONTHAUL" --in-memory --iova-mode=va -- \
                --forward-mode=rxonly --total-num-mbufs=4096 --stats-period=5
          securityContext:
            capabilities:
              add: [IPC_LOCK]
          resources:
            limits:
              cpu: 2
              pinion.io/fronthaul: 1
              hugepages-2Mi: 128Mi
              memory: 256Mi
