---
- name: Prepare
  ansible.builtin.import_tasks: prepare.yml

- name: Label the nodes
  ansible.builtin.import_role:
    name: pinion.cluster.node_labels

- name: Roll out
  ansible.builtin.import_tasks: rollout.yml
