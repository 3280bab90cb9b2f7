---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - node_setup and etcd_service do the rest.
  module: takeover_host
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, host/facts, host/orders, host/keys).
    - Records for later tasks of the run (host/differences).
  options:
    state:
      description: The step. A control plane gets its keys, and then Pinion's names in its certificate. One has kubeadm write the cluster's objects. retired ends the former API proxy.
      type: str
      required: true
      choices:
        - compared
        - keyed
        - named
        - objects
        - retired
  short_description: Compare another installer's host, or take a step of its takeover
EXAMPLES: |
  - name: Compare
    pinion.cluster.takeover_host:
      state: compared
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
