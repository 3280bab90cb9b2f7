---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - A backup is a tar file with an etcd snapshot and the cluster's keys. Both states read the whole snapshot, and fail if it is damaged or needs a key that the backup lacks. Loaded in cluster.yml, the backup is what a new control plane starts on.
  module: backup_file
  notes:
    - Runs on the controller, whatever host the task names.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/settings, run/plan, all/settings, all/facts, run/backup, all/keys).
    - Records for later tasks of the run (run/backup, all/backup).
  options:
    state:
      description: saved writes what etcd_snapshot fetched to backup_dir. loaded reads the variable backup_file's file.
      type: str
      required: true
      choices:
        - saved
        - loaded
  short_description: Save or load a backup on the controller
EXAMPLES: |
  - name: Save the backup
    pinion.cluster.backup_file:
      state: saved
    run_once: true
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  path:
    description: The file on the controller.
    type: str
    returned: success
