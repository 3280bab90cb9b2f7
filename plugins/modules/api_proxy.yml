---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Reloads the local proxy without dropping a connection. A host that does not run Pinion's proxy is left alone.
  module: api_proxy
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options:
    backends:
      description: The API servers, each as address:port.
      type: list
      elements: str
      required: true
    port:
      description: The loopback port.
      type: int
      required: true
  short_description: Update a node's list of API servers
EXAMPLES: |
  - name: List two API servers
    pinion.cluster.api_proxy:
      port: 6444
      backends: ["192.0.2.11:6443", "192.0.2.12:6443"]
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
