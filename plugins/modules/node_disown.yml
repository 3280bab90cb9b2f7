---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Brings back the Multus that Pinion replaced, and removes Pinion's labels, annotations, taints, resources and condition.
    - With the last Node go Pinion's Multus, its whereabouts and the declared networks. reset.yml calls the steps in their order.
  module: node_disown
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (all/settings, all/facts).
    - Records for later tasks of the run (run/multus).
  options:
    hosts:
      description: The inventory hosts that are being reset.
      type: list
      elements: str
      required: true
    state:
      description: The step. surveyed changes nothing, handed_back starts the Multus that Pinion replaced, left stops Pinion's, and forgotten follows node_reset.
      type: str
      required: true
      choices:
        - surveyed
        - handed_back
        - left
        - forgotten
  short_description: Take Pinion off the Nodes of an adopted cluster
EXAMPLES: |
  - name: Forget the nodes that were reset
    pinion.cluster.node_disown:
      state: forgotten
      hosts: "{{ ansible_play_batch }}"
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  returning:
    description: The hosts that get the replaced Multus back, for surveyed.
    type: list
    elements: str
    returned: success
