---
# Both tasks come before the engine labels, which would otherwise start or stop an older Multus's pods.
- name: Find the Multus that is already there
  pinion.cluster.multus_takeover:
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Keep the live Multus config
  pinion.cluster.multus_node:
    state: prepared
