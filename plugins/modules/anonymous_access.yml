---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Deletes the RoleBinding that kubeadm makes at each build and upgrade. Pinion's nodes join without it.
  module: anonymous_access
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
  options: {}
  short_description: Keep cluster-info from those without credentials
EXAMPLES: |
  - name: Keep cluster-info from those without credentials
    pinion.cluster.anonymous_access:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
