---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Runs on every control plane and host of etcd, and needs no API server. The data that it replaces stays beside the new, as member.TIME.
  module: etcd_restore
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, host/facts, host/orders, run/backup, all/revision).
    - Records for later tasks of the run (host/revision, run/restored).
  options:
    state:
      description: The step. Every host must end one before any begins the next.
      type: str
      required: true
      choices:
        - checked
        - staged
        - stopped
        - started
        - ready
  short_description: Restore etcd from a backup
EXAMPLES: |
  - name: Unpack the snapshot
    pinion.cluster.etcd_restore:
      state: staged
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
