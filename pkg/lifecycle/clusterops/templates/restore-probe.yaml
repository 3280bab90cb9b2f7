apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Name }}
  labels: { {{ .Label }}: {{ .Name }} }
spec:
  selector:
    matchLabels: { {{ .Label }}: {{ .Name }} }
  template:
    metadata:
      labels: { {{ .Label }}: {{ .Name }} }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      dnsPolicy: Default
      terminationGracePeriodSeconds: 0
      tolerations:
        - operator: Exists
      containers:
        - name: probe
          image: {{ toRawJson .Image }}
          imagePullPolicy: IfNotPresent
          # It displaces nothing, and a ResourceQuota finds all four numbers.
          resources:
            requests: {cpu: "0", memory: "0"}
            limits: {cpu: 250m, memory: 64Mi}
          # kubelet dials from the host, through the rules that kube-proxy keeps there.
          readinessProbe:
            tcpSocket: {host: {{ toRawJson .Address }}, port: {{ .Port }}}
            periodSeconds: 1
