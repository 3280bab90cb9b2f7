---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Saves each of Kubespray's or upstream's DaemonSets in a ConfigMap, and fences it so that nodes can leave it one at a time. No pod restarts.
    - It must run before the engine labels are set. A Multus that another manager owns is left alone.
  module: multus_takeover
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/brief, run/cluster_settings, all/settings).
    - Records for later tasks of the run (run/multus).
  options:
    hosts:
      description: The inventory hosts in the run.
      type: list
      elements: str
      required: true
    state:
      description: fenced starts a takeover. restorable checks that the way back is open, and restored takes it.
      type: str
      default: fenced
      choices:
        - fenced
        - restorable
        - restored
  short_description: Save and fence the Multus that Pinion replaces, or bring it back
EXAMPLES: |
  - name: Save and fence the Multus that Pinion replaces, or bring it back
    pinion.cluster.multus_takeover:
      hosts: "{{ ansible_play_batch }}"
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
