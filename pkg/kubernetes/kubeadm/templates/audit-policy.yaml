# Written by Pinion. Who did what, with no request bodies, so that no Secret reaches the log.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: None
    nonResourceURLs: ["/healthz*", "/livez*", "/readyz*", "/version"]
  - level: None
    userGroups: ["system:nodes"]
    resources:
      - {group: coordination.k8s.io, resources: [leases]}
  - level: None
    users: ["system:kube-controller-manager", "system:kube-scheduler"]
    resources:
      - {group: coordination.k8s.io, resources: [leases]}
  - level: Metadata
