---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Starts a short-lived pod on each node, which must get a second interface, and checks the node's CPU pinning as its agent has measured it.
    - Fails with every problem, among them the running pods that lack a network or CPUs they asked for.
  module: verify
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (all/settings).
  options:
    hosts:
      description: The inventory hosts to verify.
      type: list
      elements: str
      required: true
  short_description: Prove that nodes give pods their networks and their cores
EXAMPLES: |
  - name: Prove that nodes give pods their networks and their cores
    pinion.cluster.verify:
      hosts: "{{ ansible_play_batch }}"
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  verified:
    description: A line for each node that has no problem, with what was checked.
    type: list
    elements: str
    returned: success
