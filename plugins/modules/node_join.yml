---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Runs kubeadm join with the token from join_token, which never reaches a command line. After a join that was cut short, node_setup has reset the host.
  module: node_join
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, host/facts, host/orders, host/status, run/join_credentials, host/keys).
    - Records for later tasks of the run (host/status).
  options: {}
  short_description: Join a host to the cluster
EXAMPLES: |
  - name: Join a host to the cluster
    pinion.cluster.node_join:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
