---
- name: Find the Multus that is already there
  pinion.cluster.multus_takeover:
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
