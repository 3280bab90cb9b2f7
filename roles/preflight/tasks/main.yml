---
- name: Look at the hosts
  ansible.builtin.import_tasks: look.yml

- name: Look outside the run
  ansible.builtin.import_tasks: outside.yml

- name: Mend
  ansible.builtin.import_tasks: mend.yml

- name: Ask the cluster
  ansible.builtin.import_tasks: ask.yml
