# A network function as vendors ship one: Guaranteed, with a whole number of cpu, and no word of Pinion.
# It is pinned on a node with cpu_pinning_mode: kubelet.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vendor
spec:
  # A rolling update would need a second core.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: vendor}
  template:
    metadata:
      labels: {app: vendor}
    spec:
      terminationGracePeriodSeconds: 1
      nodeSelector: {example.com/role: du}
      securityContext: {runAsNonRoot: true, runAsUser: 65534, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: du
          image: busybox:1.37
          command: [sh, -c, "grep Cpus_allowed_list /proc/self/status; exec sleep 1d"]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            limits: {cpu: 1, memory: 64Mi}
