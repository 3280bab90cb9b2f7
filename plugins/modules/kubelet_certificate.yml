---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Needs no API server. A kubelet that still rotates its own is left alone.
  module: kubelet_certificate
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/facts, host/certificate).
    - Records for later tasks of the run (host/expired).
  options:
    state:
      description: The step. kubelet_certificate_sign runs between the two.
      type: str
      required: true
      choices:
        - requested
        - installed
  short_description: Renew the client certificate of a kubelet that cannot do so itself
EXAMPLES: |
  - name: Find the expired certificates
    pinion.cluster.kubelet_certificate:
      state: requested
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
