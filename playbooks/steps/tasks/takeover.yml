---
- name: Put the host's programs on Pinion's files
  pinion.cluster.node_setup:

- name: Verify the node
  pinion.cluster.node_release:
    nodes: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
