{{- define "metadata" }}
metadata:
  name: {{ . }}
  labels:
    app: whereabouts
    app.kubernetes.io/managed-by: pinion
{{- end }}
{{- define "subjects" }}
subjects:
  - kind: ServiceAccount
    name: {{ . }}
    namespace: kube-system
{{- end -}}
apiVersion: v1
kind: ServiceAccount
{{- template "metadata" "pinion-whereabouts" }}
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{- template "metadata" "pinion-whereabouts" }}
rules:
  - apiGroups: [whereabouts.cni.cncf.io]
    resources: [ippools]
    verbs: [get, list, watch, create, update, patch, delete]
  # Only whereabouts' own reconciler lists these, and it frees nothing unless it can. It would free the addresses
  # of pods that still run on a node that is cut off, so the CronJob below does its work.
  - apiGroups: [whereabouts.cni.cncf.io]
    resources: [overlappingrangeipreservations]
    verbs: [get, create, update, patch, delete]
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
{{- template "metadata" "pinion-whereabouts" }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pinion-whereabouts}
{{- template "subjects" "pinion-whereabouts" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{- template "metadata" "pinion-whereabouts" }}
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
{{- template "metadata" "pinion-whereabouts" }}
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pinion-whereabouts}
{{- template "subjects" "pinion-whereabouts" }}
---
apiVersion: v1
kind: ConfigMap
{{- template "metadata" "pinion-whereabouts" }}
  namespace: kube-system
data:
  # That reconciler needs a schedule, and lists every pod on each node whenever it tries. This is each leap day.
  config: 0 0 29 2 *
---
apiVersion: v1
kind: ServiceAccount
{{- template "metadata" "pinion-whereabouts-free" }}
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{- template "metadata" "pinion-whereabouts-free" }}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [list]}
  - {apiGroups: [whereabouts.cni.cncf.io], resources: [ippools], verbs: [list, update]}
  - {apiGroups: [whereabouts.cni.cncf.io], resources: [overlappingrangeipreservations], verbs: [list, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{- template "metadata" "pinion-whereabouts-free" }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pinion-whereabouts-free}
{{- template "subjects" "pinion-whereabouts-free" }}
---
apiVersion: batch/v1
kind: CronJob
{{- template "metadata" "pinion-whereabouts-free" }}
  namespace: kube-system
spec:
  schedule: {{ toRawJson .Schedule }}
  timeZone: Etc/UTC
  suspend: false
  concurrencyPolicy: Replace
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 600
      template:
        spec:
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions:
                      - {key: node-role.kubernetes.io/control-plane, operator: Exists}
                      - {key: pinion.io/container-engine, operator: Exists}
          tolerations:
            - {operator: Exists, effect: NoSchedule}
          serviceAccountName: pinion-whereabouts-free
          hostNetwork: true
          restartPolicy: Never
          containers:
            - name: free
              # The image only lends its shell.
              image: {{ toRawJson .Image }}
              command: [/bin/sh, -c, "echo '{}' | /pinion-cluster whereabouts_free -"]
              resources:
                requests: {cpu: 10m, memory: 48Mi}
              securityContext:
                runAsUser: 65534
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seLinuxOptions: {type: spc_t}
                seccompProfile: {type: RuntimeDefault}
              terminationMessagePolicy: FallbackToLogsOnError
              volumeMounts:
                - {name: program, mountPath: /pinion-cluster, readOnly: true}
          volumes:
            - name: program
              hostPath: {path: {{ .Program }}, type: File}
---
apiVersion: apps/v1
kind: DaemonSet
{{- template "metadata" "pinion-whereabouts" }}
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
