---
# Pinion's config and pod serve each node until the old Multus has written its own config there.
- name: Check that the way back is open
  pinion.cluster.multus_takeover:
    state: restorable
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Stop keeping the live Multus config
  pinion.cluster.multus_node:
    state: released

- name: Bring back the replaced DaemonSets
  pinion.cluster.multus_takeover:
    state: restored
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Wait for their config
  pinion.cluster.multus_node:
    state: returned

- name: Delete Pinion's Multus
  pinion.cluster.multus:
    state: absent
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Remove its files
  pinion.cluster.multus_node:
    state: settled
