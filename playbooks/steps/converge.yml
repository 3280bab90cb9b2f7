---
- name: Hosts
  ansible.builtin.import_playbook: hosts.yml

- name: Joins
  ansible.builtin.import_playbook: join.yml

- name: Labels, the default network and Multus
  ansible.builtin.import_playbook: networks.yml

- name: Verification
  ansible.builtin.import_playbook: release.yml

- name: Changes that need a drain
  ansible.builtin.import_playbook: roll.yml
