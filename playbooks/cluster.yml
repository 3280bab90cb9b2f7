---
# Builds a cluster, adopts one, or brings one back to its inventory. It never upgrades.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: install

- name: Hosts, joins, networks and drains
  ansible.builtin.import_playbook: steps/converge.yml

- name: Summary
  ansible.builtin.import_playbook: finish.yml
