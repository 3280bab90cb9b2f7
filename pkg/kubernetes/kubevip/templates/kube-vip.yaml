# Written by Pinion.
apiVersion: v1
kind: Pod
metadata:
  name: kube-vip
  namespace: kube-system
  labels: {k8s-app: kube-vip}
  annotations:
    pinion.io/config: "{{ .Digest }}"
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  hostAliases: [{ip: 127.0.0.1, hostnames: [kubernetes]}]
  securityContext: {seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: kube-vip
      image: {{ toRawJson .Image }}
      command: [/kube-vip, manager, "--prometheusHTTPServer={{ .Metrics }}"{{ with .Routers }}, "--config-file={{ . }}"{{ end }}]
      env:
        {{- range $name, $value := .Env }}
        - {name: {{ $name }}, value: {{ toRawJson $value }}}
        {{- end }}
      resources: {requests: {cpu: 50m}}
      securityContext:
        capabilities: {drop: [ALL], add: [NET_ADMIN, NET_RAW]}
      volumeMounts:
        {{- range .Mounts }}
        - {name: {{ .Name }}, mountPath: {{ .Path }}, readOnly: true}
        {{- end }}
  volumes:
    {{- range .Mounts }}
    - {name: {{ .Name }}, hostPath: {path: {{ .Source }}, type: File}}
    {{- end }}
