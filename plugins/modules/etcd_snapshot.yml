---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Runs on a control plane or a host of etcd, which keeps its three newest snapshots, and the last from before an upgrade. Each call takes one.
  module: etcd_snapshot
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Records for later tasks of the run (run/backup).
  options:
    fetch:
      description: Also hand the snapshot and the cluster's keys to the backup_file module.
      type: bool
    keep:
      description: Save it in /var/backups/pinion instead, and keep this many there, as backup_schedule does.
      type: int
  short_description: Take an etcd snapshot
EXAMPLES: |
  - name: Take an etcd snapshot
    pinion.cluster.etcd_snapshot:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  path:
    description: The gzipped snapshot on the host.
    type: str
    returned: success
