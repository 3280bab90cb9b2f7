---
# For a batch of drained nodes whose engine or version has changed. Every step acts on the play's batch alone.
- name: Hand Multus over and verify it
  ansible.builtin.import_tasks: main.yml
