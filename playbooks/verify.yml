---
# Proves that each node gives pods their networks and their cores. It starts short-lived pods, and repairs nothing.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: verify

- name: Verify
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_inventory.nodes | default([]) or '!all' }}"
  gather_facts: false
  become: true
  roles:
    - pinion.cluster.verify
