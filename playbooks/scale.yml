---
# Adds the hosts that are not nodes yet. Other nodes get only a new list of API servers.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: scale

- name: Hosts, joins and networks
  ansible.builtin.import_playbook: steps/converge.yml

- name: Summary
  ansible.builtin.import_playbook: finish.yml
