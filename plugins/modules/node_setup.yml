---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Installs the prerequisites, the engine and kubelet, isolates CPUs, installs pinning and makes VFs. On the first control plane it also starts the cluster.
    - On a host that Pinion did not build, it touches only isolation, pinning and VFs.
  module: node_setup
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, host/facts, host/orders, host/backup, host/keys, run/multus).
    - Records for later tasks of the run (host/status, host/multus).
  options:
    drained:
      description: The node is drained, so changes that disturb pods may be made.
      type: bool
    rebooted:
      description: The host has just rebooted, so it is an error if it still needs a reboot.
      type: bool
  short_description: Bring a host to its settings
EXAMPLES: |
  - name: Bring a host to its settings
    pinion.cluster.node_setup:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  pending:
    description: The changes that wait for a drain.
    type: list
    elements: str
    returned: success
  reboot:
    description: The host needs a reboot and its settings allow one, or it is drained for reboot.yml.
    type: bool
    returned: success
