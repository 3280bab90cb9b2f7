---
- name: Wait for the live Multus config
  pinion.cluster.multus_node:
    state: live

- name: Give a canary pod a second interface
  pinion.cluster.multus_canary:
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Finish on each node
  pinion.cluster.multus_node:
    state: settled
