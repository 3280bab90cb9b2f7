---
# Proves that each node gives pods their networks and their cores. It starts short-lived pods, and repairs nothing.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: verify

- name: Verify
  hosts: "{{ lookup('pinion.cluster.hosts', 'nodes') }}"
  gather_facts: false
  become: true
  roles:
    - pinion.cluster.verify
