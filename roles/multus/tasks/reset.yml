---
# For hosts of an adopted cluster, before their reset. Pinion's Multus serves each until the old one has written its config.
- name: Find the nodes that get the replaced Multus back
  pinion.cluster.node_disown:
    state: surveyed
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
  register: __pinion_disown

- name: Stop keeping the live Multus config
  pinion.cluster.multus_node:
    state: released
  when: inventory_hostname in __pinion_disown.returning

- name: Bring back the replaced DaemonSets
  pinion.cluster.node_disown:
    state: handed_back
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Wait for their config
  pinion.cluster.multus_node:
    state: returned
  when: inventory_hostname in __pinion_disown.returning

- name: Stop Pinion's Multus on these nodes
  pinion.cluster.node_disown:
    state: left
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
