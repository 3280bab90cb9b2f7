apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Name }}
  namespace: kube-system
  labels:
    app: {{ .Name }}
    app.kubernetes.io/managed-by: pinion
spec:
  selector:
    matchLabels: {app: {{ .Name }}}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app: {{ .Name }}}
      annotations: {kubectl.kubernetes.io/default-container: device-plugin}
    spec:
      nodeSelector: {{ printf "{%s: 'true'}" .Label }}
      tolerations:
        - operator: Exists
      priorityClassName: system-node-critical
      automountServiceAccountToken: false
      hostNetwork: true
      terminationGracePeriodSeconds: 5
      initContainers:
        - name: install-cni
          image: {{ toRawJson .CNI }}
          # The image's own script writes over the program while an engine may be running it.
          command: [/bin/sh, -ec, "cp /usr/bin/sriov /host/bin/.sriov; mv /host/bin/.sriov /host/bin/sriov"]
          resources:
            requests: {memory: 16Mi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [DAC_OVERRIDE]}
            seLinuxOptions: {type: spc_t}
            seccompProfile: {type: RuntimeDefault}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: cnibin, mountPath: /host/bin}
      containers:
        - name: device-plugin
          image: {{ toRawJson .Plugin }}
          command: [/usr/bin/sriovdp, -logtostderr]
          # It requests no cpu, which would strand an exclusive CPU in kubelet mode.
          resources:
            requests: {memory: 40Mi}
          securityContext:
            privileged: true
          terminationMessagePolicy: FallbackToLogsOnError
          # With no plugins_registry it registers at the one socket that stays put when kubelet's directory is another.
          volumeMounts:
            - {name: config, mountPath: /etc/pcidp, readOnly: true}
            - {name: sockets, mountPath: /var/lib/kubelet/device-plugins}
            - {name: device-info, mountPath: /var/run/k8s.cni.cncf.io/devinfo/dp}
      volumes:
        - name: cnibin
          hostPath: {path: {{ .BinDir }}, type: Directory}
        - name: config
          hostPath: {path: {{ .ConfigDir }}, type: Directory}
        - name: sockets
          hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}
        - name: device-info
          hostPath: {path: /var/run/k8s.cni.cncf.io/devinfo/dp, type: DirectoryOrCreate}
