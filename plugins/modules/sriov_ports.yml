---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Also suggests sriov_pools and multus_networks for them. It needs no cluster and changes nothing.
  module: sriov_ports
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options: {}
  short_description: List a host's ports that have SR-IOV
EXAMPLES: |
  - name: List a host's ports that have SR-IOV
    pinion.cluster.sriov_ports:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  report:
    description: A table of the ports, and then the variables.
    type: str
    returned: success
  variables:
    description: YAML with a pool and a network for each port that the host does not use itself.
    type: str
    returned: success
