---
- name: Unlock and sum up
  ansible.builtin.import_tasks: table.yml

- name: Fail the hosts that are not finished
  ansible.builtin.import_tasks: unfinished.yml
