apiVersion: v1
kind: Namespace
metadata:
  name: kube-flannel
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: flannel, namespace: kube-flannel}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: flannel}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: flannel}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flannel}
subjects:
  - {kind: ServiceAccount, name: flannel, namespace: kube-flannel}
---
{{- $backend := mergeOverwrite (dict "Type" .Settings.FlannelBackendType) (dig .Settings.FlannelBackendType dict .Tuned) }}
{{- $network := mergeOverwrite (dict "Backend" $backend) .Networks | toRawJson }}
{{- $digest := sha256sum $network | trunc 16 }}
{{- /* Given no port, flanneld keeps that of an existing link. The usual one stays out of the digest, so it restarts no pod. */}}
{{- if eq .Settings.FlannelBackendType "vxlan" }}
{{- $network = mergeOverwrite .Networks (dict "Backend" (merge $backend (dict "Port" .VXLANPort))) | toRawJson }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-flannel-cfg, namespace: kube-flannel}
data:
  net-conf.json: {{ toRawJson $network }}
  # This is the layout in which Pinion restores a deleted copy.
  cni-conf.json: |
    {
      "cniVersion": "0.3.1",
      "name": "cbr0",
      "plugins": [
        {
          "delegate": {
            "hairpinMode": true,
            "isDefaultGateway": true
          },
          "type": "flannel"
        },
        {
          "capabilities": {
            "portMappings": true
          },
          "type": "portmap"
        }
      ]
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-flannel-ds
  namespace: kube-flannel
  labels: {app: flannel}
spec:
  # flanneld has no probe, so without this a pod that crashes would count, and reach every node.
  minReadySeconds: 5
  selector:
    matchLabels: {app: flannel}
  template:
    metadata:
      labels: {app: flannel}
      # flanneld reads its config once, so a change must replace the pods.
      annotations: {pinion.io/config: {{ toRawJson $digest }}}
    spec:
      serviceAccountName: flannel
      hostNetwork: true
      priorityClassName: system-node-critical
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      # Each file is renamed into place, so that no engine reads half of it.
      initContainers:
        - name: install-plugin
          image: {{ toRawJson .Plugin }}
          command: [sh, -ec, 'cd /opt/cni/bin; cp -f /flannel .flannel; mv .flannel flannel']
          volumeMounts:
            - {name: cni-bin, mountPath: /opt/cni/bin}
        - name: install-config
          image: {{ toRawJson .Daemon }}
          command: [sh, -ec, 'cd /etc/cni/net.d; cp -f /etc/kube-flannel/cni-conf.json .flannel; mv .flannel 10-flannel.conflist']
          volumeMounts:
            - {name: cni-conf, mountPath: /etc/cni/net.d}
            - {name: config, mountPath: /etc/kube-flannel}
      containers:
        - name: flannel
          image: {{ toRawJson .Daemon }}
          command:
            - /opt/bin/flanneld
            - --ip-masq
            - --kube-subnet-mgr
            {{- if or .Settings.FlannelInterface (not .Settings.FlannelInterfaceRegexp) }}
            - {{ .Settings.FlannelInterface | default "$(NODE_IP)" | print "--iface=" | toRawJson }}
            {{- end }}
            {{- with .Settings.FlannelInterfaceRegexp }}
            - {{ replace "$" "$$" . | print "--iface-regex=" | toRawJson }}
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
            # Dialling the endpoint, and not the Service, spares flanneld the wait for kube-proxy.
            - {name: KUBERNETES_SERVICE_HOST, value: {{ toRawJson .Host }}}
            - {name: KUBERNETES_SERVICE_PORT, value: {{ toRawJson .Port }}}
          resources: {{ mergeOverwrite (dict "requests" (dict "cpu" "50m" "memory" "50Mi")) (dig "resources" dict .Tuned) | toRawJson }}
          securityContext:
            capabilities: {add: [NET_ADMIN, NET_RAW]}
          volumeMounts:
            - {name: run, mountPath: /run/flannel}
            - {name: config, mountPath: /etc/kube-flannel}
            - {name: xtables-lock, mountPath: /run/xtables.lock}
      volumes:
        - {name: run, hostPath: {path: /run/flannel, type: DirectoryOrCreate}}
        - {name: cni-bin, hostPath: {path: /opt/cni/bin, type: DirectoryOrCreate}}
        - {name: cni-conf, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}
        - {name: xtables-lock, hostPath: {path: /run/xtables.lock, type: FileOrCreate}}
        - {name: config, configMap: {name: kube-flannel-cfg}}
