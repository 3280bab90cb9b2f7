---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Writes the rules to the firewall's own files, and reloads it if they have changed.
  module: firewall
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, host/facts).
  options:
    peers:
      description: The addresses of the cluster's hosts.
      type: list
      elements: str
      required: true
    peers_only:
      description: Change only those, and only on a host that has Pinion's rules. It is for a host outside the run.
      type: bool
  short_description: Open the cluster's ports in firewalld or ufw
EXAMPLES: |
  - name: Open the cluster's ports in firewalld or ufw
    pinion.cluster.firewall:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
