---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Starts a short-lived pod on each node whose Multus has changed, and then retires the Multus that Pinion replaces there.
    - A node that fails is reported by its own next multus_node task, so that the others finish.
    - Warns of running pods on those nodes that lack a network they asked for.
  module: multus_canary
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/cluster_settings, all/multus).
    - Records for later tasks of the run (all/multus).
  options:
    hosts:
      description: The inventory hosts whose live config is in place.
      type: list
      elements: str
      required: true
  short_description: Prove that the changed nodes give a pod its second interface
EXAMPLES: |
  - name: Prove that the changed nodes give a pod its second interface
    pinion.cluster.multus_canary:
      hosts: "{{ ansible_play_batch }}"
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
