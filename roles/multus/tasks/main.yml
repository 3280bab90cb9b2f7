---
# The first two come before the engine labels, which would otherwise start or stop an older Multus's pods.
- name: Survey
  ansible.builtin.import_tasks: survey.yml

- name: Prepare
  ansible.builtin.import_tasks: prepare.yml

- name: Label the nodes
  ansible.builtin.import_tasks: ../../node_labels/tasks/main.yml

- name: Roll out
  ansible.builtin.import_tasks: rollout.yml

- name: Verify the nodes whose Multus changed
  ansible.builtin.include_tasks: prove.yml
  when: __pinion_multus.pending
