---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Under resolvconf_mode host_resolvconf, waits until the cluster's DNS answers, and then puts it before the host's own servers.
  module: host_resolver
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings).
  options: {}
  short_description: Let a host resolve the cluster's names
EXAMPLES: |
  - name: Let a host resolve the cluster's names
    pinion.cluster.host_resolver:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
