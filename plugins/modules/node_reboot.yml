---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Needs no Python on the host. It fails when the host is not back, with a new boot id and its start-up finished, within reboot_timeout.
  module: node_reboot
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/orders).
  options: {}
  short_description: Reboot a host and wait for it
EXAMPLES: |
  - name: Reboot a host and wait for it
    pinion.cluster.node_reboot:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
