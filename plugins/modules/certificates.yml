---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Renews them for a year under the same CA, expired or not, and restarts the components that hold the old ones.
  module: certificates
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options:
    state:
      description: issued only writes the new certificates, loaded only restarts the components, and renewed does both. due does both if 90 days or fewer are left, once no other control plane is at it.
      type: str
      default: renewed
      choices:
        - renewed
        - issued
        - loaded
        - due
  short_description: Renew the certificates of a control plane or a host of etcd
EXAMPLES: |
  - name: Renew the certificates of a control plane or a host of etcd
    pinion.cluster.certificates:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
