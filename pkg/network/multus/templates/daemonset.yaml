{{- $thick := eq .Mode "thick" }}
{{- $hostRun := .Traits.NeedsHostRun }}
{{- $netns := and $thick (not .Traits.NetnsByPID) }}
{{- define "confined" }}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # Kubespray gives the plugin directory to another user.
            capabilities: {drop: [ALL], add: [DAC_OVERRIDE]}
            seLinuxOptions: {type: spc_t}
            seccompProfile: {type: RuntimeDefault}
{{- end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Name }}
  namespace: kube-system
  labels:
    app: multus
    app.kubernetes.io/managed-by: pinion
    pinion.io/container-engine: {{ .Engine }}
spec:
  selector:
    matchLabels:
      app: multus
      pinion.io/container-engine: {{ .Engine }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # Two daemons on one node would remove each other's socket, so there is no surge.
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app: multus
        pinion.io/container-engine: {{ .Engine }}
    spec:
      nodeSelector:
        pinion.io/container-engine: {{ .Engine }}
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      serviceAccountName: pinion-multus
      hostNetwork: true
      terminationGracePeriodSeconds: 10
{{- if $thick }}
      hostPID: true
      initContainers:
  {{- /* An engine that caches configs needs the thin binary to tear down this mode's pods after the daemon is gone. */}}
  {{- range ternary (list "thick" "thin") (list "thick") .Traits.CachesCNIConfig }}
        - name: install-{{ . }}
          image: {{ toRawJson $.Image }}
          command: [/usr/src/multus-cni/bin/install_multus, --type={{ . }}, {{ print "--dest-dir=" $.BinMount | toRawJson }}]
          resources:
            requests: {cpu: 10m, memory: 16Mi}
          {{- template "confined" }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: cnibin, mountPath: {{ toRawJson $.BinMount }}}
  {{- end }}
{{- end }}
      containers:
        - name: kube-multus
          image: {{ toRawJson .Image }}
          terminationMessagePolicy: FallbackToLogsOnError
{{- if $thick }}
          command: [/usr/src/multus-cni/bin/multus-daemon, -config, /config/daemon-config.json]
          env:
            - name: MULTUS_NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: CNI_PATH
              value: {{ join ":" .Paths.BinDirs | toRawJson }}
          # There is no limit: after a reboot, every pod's plugins run in this container at once.
          resources:
            requests: {cpu: 25m, memory: 64Mi}
          securityContext:
            privileged: true
          # A predecessor that was deleted by force can remove this daemon's socket as it exits.
          livenessProbe:
            exec:
              command: [/bin/sh, -c, test -S {{ .SocketDir }}/multus.sock]
            periodSeconds: 10
            timeoutSeconds: 10
{{- else }}
          command: [/thin_entrypoint]
          args:
            - {{ print "--cni-bin-dir=" .BinMount | toRawJson }}
            - --cni-conf-dir=/host/private
            - --multus-cni-conf-dir=/host/private
            - --multus-autoconfig-dir=/config
            - --multus-master-cni-file-name=placeholder.conf
            - --multus-kubeconfig-file-host={{ .Kubeconfig }}
            # This is also the only switch for refreshing the token.
            - --cleanup-config-on-exit=true
          resources:
            requests: {cpu: 10m, memory: 16Mi}
          {{- template "confined" }}
{{- end }}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: private, mountPath: /host/private}
{{- if $hostRun }}
            - {name: run, mountPath: {{ toRawJson .RunMount }}, mountPropagation: HostToContainer}
{{- end }}
{{- if $netns }}
            # Each pod's namespace is a new mount on the host. Without propagation the daemon sees only an empty file.
            - {name: netns, mountPath: {{ toRawJson .Paths.NetnsDir }}, mountPropagation: HostToContainer}
{{- end }}
{{- if $thick }}
            - {name: hostroot, mountPath: /hostroot, mountPropagation: HostToContainer}
            - {name: socket, mountPath: {{ .RunDir }}}
            - {name: cache, mountPath: {{ .CacheDir }}}
            - {name: device-info, mountPath: {{ .DeviceInfoDir }}}
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources}
            # Plugins are looked up in the pod and run on the host, so the paths must match.
  {{- range $i, $dir := .Paths.BinDirs }}
            - {name: cnibin{{ if $i }}-{{ $i }}{{ end }}, mountPath: {{ toRawJson $dir }}, readOnly: true}
  {{- end }}
{{- else }}
            - {name: cnibin, mountPath: {{ toRawJson .BinMount }}}
{{- end }}
      volumes:
        - name: config
          configMap: {name: pinion-multus}
        - name: private
          hostPath: {path: {{ .PodDir }}, type: DirectoryOrCreate}
{{- range $i, $dir := .Paths.BinDirs }}
  {{- if or $thick (not $i) }}
        - name: cnibin{{ if $i }}-{{ $i }}{{ end }}
          hostPath: {path: {{ toRawJson $dir }}, type: DirectoryOrCreate}
  {{- end }}
{{- end }}
{{- if $hostRun }}
        - name: run
          hostPath: {path: {{ toRawJson .HostRunDir }}, type: Directory}
{{- end }}
{{- if $netns }}
        - name: netns
          hostPath: {path: {{ toRawJson .Paths.NetnsDir }}, type: DirectoryOrCreate}
{{- end }}
{{- if $thick }}
        - name: hostroot
          hostPath: {path: /, type: Directory}
        - name: socket
          hostPath: {path: {{ .RunDir }}, type: DirectoryOrCreate}
        - name: cache
          hostPath: {path: {{ .CacheDir }}, type: DirectoryOrCreate}
        - name: device-info
          hostPath: {path: {{ .DeviceInfoDir }}, type: DirectoryOrCreate}
        - name: pod-resources
          hostPath: {path: /var/lib/kubelet/pod-resources, type: DirectoryOrCreate}
{{- end }}
