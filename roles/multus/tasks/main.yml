---
- name: Prepare
  ansible.builtin.import_tasks: prepare.yml

- name: Label the nodes
  pinion.cluster.node_labels:
    nodes: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Roll out
  ansible.builtin.import_tasks: rollout.yml
