{{- define "metadata" }}
metadata:
  name: pinion-multus
  labels:
    app: multus
    app.kubernetes.io/managed-by: pinion
{{- end -}}
apiVersion: v1
kind: ServiceAccount
{{- template "metadata" }}
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{- template "metadata" }}
rules:
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs: [get{{ if .Thick }}, list, watch{{ end }}]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get{{ if .Thick }}, list, watch{{ end }}]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [update]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{- template "metadata" }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: pinion-multus
subjects:
  - kind: ServiceAccount
    name: pinion-multus
    namespace: kube-system
---
apiVersion: v1
kind: ConfigMap
{{- template "metadata" }}
  namespace: kube-system
data:
  # Multus exits without a default network's config. It gets this one, so it never waits for the real one:
  # the config that it makes from it only tells the host that the pod is ready.
  placeholder.conf: |
    {"cniVersion": "0.3.1", "name": "placeholder", "type": "loopback"}
  # The daemon needs a version, and lays these keys over every request. JSON keys match in any case and the later
  # one wins, so under this spelling each request keeps its own cniVersion.
  daemon-config.json: |
    {
      "CNIVersion": "0.3.1",
      "chrootDir": "/hostroot",
      "confDir": "/hostroot/etc/cni/multus/net.d",
      "socketDir": "{{ .SocketDir }}/",
      "logToStderr": true,
      "cniConfigDir": "/host/private",
      "multusAutoconfigDir": "/config",
      "multusMasterCNI": "placeholder.conf"
    }
