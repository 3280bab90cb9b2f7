---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Runs on a control plane. The keys travel in the run's private records, and are never shown.
  module: control_plane_keys
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan).
    - Records for later tasks of the run (all/keys).
  options:
    hosts:
      description: The control planes that join, or that restore a snapshot. No other host is sent the keys.
      type: list
      elements: str
      required: true
  short_description: Hand the cluster's keys to new control planes
EXAMPLES: |
  - name: Fetch the keys
    pinion.cluster.control_plane_keys:
      hosts: [cp2]
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
