---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Acts for the task's host, delegated to a control plane that stays. It refuses when the other members could not form a quorum.
  module: etcd_member
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, host/orders).
  options:
    state:
      description: removable only checks that etcd would keep its quorum.
      type: str
      default: absent
      choices:
        - absent
        - removable
  short_description: Take a host out of etcd
EXAMPLES: |
  - name: Leave etcd
    pinion.cluster.etcd_member:
    delegate_to: cp2
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
