---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - A new member joins with no vote, until it has all the data. A change is refused if its restart would cost etcd the quorum, and taken back if the member does not return from it.
  module: etcd_service
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, host/facts, host/orders, host/keys, run/backup).
  options:
    state:
      description: The step. The members of a new etcd take the first three together. settled joins one member or changes it. The last two surround a reboot.
      type: str
      required: true
      choices:
        - prepared
        - started
        - established
        - settled
        - stoppable
        - healthy
  short_description: Run a member of etcd as a systemd service
EXAMPLES: |
  - name: Join etcd, or follow the settings
    pinion.cluster.etcd_service:
      state: settled
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
