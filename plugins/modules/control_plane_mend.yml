---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Needs no API server. It takes back a change that a killed run left untested, and gives the inventory's settings to the engine, kubelet, etcd or the API server if that one is down on others. A control plane that is down for another reason is left alone. The host's facts are then read again.
  module: control_plane_mend
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, run/plan).
    - Records for later tasks of the run (host/facts).
  options: {}
  short_description: Bring back a control plane that a setting took down
EXAMPLES: |
  - name: Bring back a control plane that a setting took down
    pinion.cluster.control_plane_mend:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
