---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Runs on a control plane. The cluster's CA signs each kubelet's name and public key for another year.
  module: kubelet_certificate_sign
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (all/expired).
    - Records for later tasks of the run (all/certificate).
  options: {}
  short_description: Sign the certificates that kubelet_certificate has found
EXAMPLES: |
  - name: Sign them again
    pinion.cluster.kubelet_certificate_sign:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
