{{- define "metadata" }}
metadata:
  name: pinion-whereabouts
  labels:
    app: whereabouts
    app.kubernetes.io/managed-by: pinion
{{- end }}
{{- define "subjects" }}
subjects:
  - kind: ServiceAccount
    name: pinion-whereabouts
    namespace: kube-system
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
  - apiGroups: [whereabouts.cni.cncf.io]
    resources: [ippools, overlappingrangeipreservations]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [get, list, watch]
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs: [get, list, watch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{- template "metadata" }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pinion-whereabouts}
{{- template "subjects" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{- template "metadata" }}
  namespace: kube-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # The control plane elects its leaders in this namespace too, so only this one lease may be changed.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [whereabouts]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{- template "metadata" }}
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pinion-whereabouts}
{{- template "subjects" }}
---
apiVersion: v1
kind: ConfigMap
{{- template "metadata" }}
  namespace: kube-system
data:
  config: {{ toRawJson .Schedule }}
---
apiVersion: apps/v1
kind: DaemonSet
{{- template "metadata" }}
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: whereabouts, app.kubernetes.io/managed-by: pinion}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app: whereabouts, app.kubernetes.io/managed-by: pinion}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: pinion.io/container-engine, operator: Exists}
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      serviceAccountName: pinion-whereabouts
      hostNetwork: true
      terminationGracePeriodSeconds: 5
      containers:
        - name: whereabouts
          image: {{ toRawJson .Image }}
          command:
            - /bin/sh
            - -c
            - |
              {{- .Script | trim | nindent 14 }}
          env:
            - name: NODENAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: WHEREABOUTS_NAMESPACE
              value: kube-system
          resources:
            requests: {cpu: 10m, memory: 48Mi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [DAC_OVERRIDE]}
            seLinuxOptions: {type: spc_t}
            seccompProfile: {type: RuntimeDefault}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: schedule, mountPath: /cron-schedule, readOnly: true}
            - {name: config, mountPath: /host{{ .Dir }}}
{{- range $i, $dir := .BinDirs }}
            - {name: cnibin-{{ $i }}, mountPath: /host/bin/{{ $i }}}
{{- end }}
      volumes:
        - name: schedule
          configMap: {name: pinion-whereabouts}
        - name: config
          hostPath: {path: {{ .Dir }}, type: DirectoryOrCreate}
{{- range $i, $dir := .BinDirs }}
        - name: cnibin-{{ $i }}
          hostPath: {path: {{ toRawJson $dir }}, type: DirectoryOrCreate}
{{- end }}
