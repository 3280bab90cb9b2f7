# The shape of a DPDK workload: two whole cores, hugepages, and the core list passed to the program.
# Its node needs, for example:
#
#   cpu_isolation_exclusive_cores: 2
#   cpu_isolation_hugepages: {2M: 64}
#   cpu_pinning_local_memory: true
#
# It needs no network card. dpdk-agent-mode.yaml runs dpdk-testpmd on a VF.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dpdk
spec:
  # A rolling update would need free cores for a second pod.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: dpdk
  template:
    metadata:
      labels:
        app: dpdk
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: poller
          image: busybox:1.37
          command:
            - sh
            - -c
            - |
              grep _allowed_list /proc/self/status
              echo "lcores $(PINION_CPUS)"
              grep ' /hugepages ' /proc/mounts
              exec sleep 86400
          securityContext:
            capabilities:
              add: [IPC_LOCK]
          resources:
            limits:
              pinion.io/exclusive-cores: 2
              hugepages-2Mi: 8Mi
              memory: 64Mi
          volumeMounts:
            - name: hugepages
              mountPath: /hugepages
      volumes:
        - name: hugepages
          emptyDir:
            medium: HugePages
