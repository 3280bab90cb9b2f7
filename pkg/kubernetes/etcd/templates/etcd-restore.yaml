apiVersion: v1
kind: Pod
metadata: {name: {{ .Name }}, namespace: kube-system}
spec:
  hostNetwork: true
  restartPolicy: Never
  priorityClassName: system-node-critical
  containers:
    - name: {{ .Name }}
      image: {{ toRawJson .Image }}
      command: {{ toRawJson .Command }}
      volumeMounts:
        - {name: work, mountPath: /work}
  volumes:
    - {name: work, hostPath: {path: {{ toRawJson .Dir }}, type: Directory}}
