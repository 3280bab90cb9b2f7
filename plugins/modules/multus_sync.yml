---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - pinion-multus.path runs this on every change in the CNI config directory. It needs no cluster and no playbook.
  module: multus_sync
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options:
    root:
      description: The root of the system.
      type: str
      default: /
  short_description: Rebuild the live Multus config from the default network's
EXAMPLES: |
  - name: Ask what the live config is made from
    pinion.cluster.multus_sync:
    check_mode: true
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  cni_version:
    description: The live config's cniVersion.
    type: str
    returned: success
  default_network:
    description: The file that the live config embeds.
    type: str
    returned: success
  mode:
    description: thin or thick, as the node's last Multus pod was.
    type: str
    returned: success
  waiting:
    description: Why the live config could not be brought up to date, if so. An existing one stays.
    type: str
    returned: success
