---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Restarts the API server, and changes none of its other settings. One that does not return gets its earlier list back.
  module: etcd_servers
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options:
    servers:
      description: The members' client URLs.
      type: list
      elements: str
      required: true
  short_description: Give an API server another list of etcd's members
EXAMPLES: |
  - name: List one member
    pinion.cluster.etcd_servers:
      servers: ["https://192.0.2.21:2379"]
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
