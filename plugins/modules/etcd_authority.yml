---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Runs on a host that has the CA. For a new etcd it makes one, or takes the backup's. The key is never shown.
  module: etcd_authority
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, run/backup).
    - Records for later tasks of the run (all/keys).
  options: {}
  short_description: Hand etcd's CA to its new members and to the first control plane
EXAMPLES: |
  - name: Fetch the CA
    pinion.cluster.etcd_authority:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
