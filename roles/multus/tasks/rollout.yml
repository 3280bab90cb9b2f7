---
- name: Run Multus and declare the secondary networks
  pinion.cluster.multus:
    hosts: "{{ ansible_play_batch }}"
    upgrade: "{{ lookup('pinion.cluster.plan', 'upgrades') }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
  register: __pinion_multus
