---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Takes kubelet's endpoint, from its flag and then its config, and confirms it with the CRI Version call. It needs no cluster and changes nothing.
  module: node_facts
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
  options:
    root:
      description: The host's root directory. Another root than / is read from its files alone.
      type: str
      default: /
  short_description: Detect a host's container engine
EXAMPLES: |
  - name: Detect a host's container engine
    pinion.cluster.node_facts:
RETURN:
  ansible_facts:
    description: pinion.engine holds name (empty if there is none), endpoint and evidence.
    type: dict
    returned: success
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
