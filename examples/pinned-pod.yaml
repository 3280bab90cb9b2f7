# One container on a core of its own, beside a sidecar on the housekeeping CPUs.
#
#   kubectl apply -f examples/pinned-pod.yaml
#   kubectl logs pinned --all-containers --prefix
#
# For real work use a Deployment: it replaces a pod that kubelet refuses just after a reboot.
apiVersion: v1
kind: Pod
metadata:
  name: pinned
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: worker
      image: busybox:1.37
      command: [sh, -c, 'grep Cpus_allowed_list /proc/self/status; echo "PINION_CPUS=$PINION_CPUS"; exec sleep 86400']
      resources:
        # No cpu request: the core is already left out of the node's allocatable cpu. No cpu limit: it would throttle.
        limits:
          pinion.io/exclusive-cores: 1
          memory: 64Mi
    - name: sidecar
      image: busybox:1.37
      command: [sh, -c, 'grep Cpus_allowed_list /proc/self/status; exec sleep 86400']
