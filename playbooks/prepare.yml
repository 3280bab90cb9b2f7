---
# Changes nothing but the cluster's lock. Import it before using any of the collection's roles on their own.
- name: Settings
  ansible.builtin.import_playbook: steps/settings.yml

- name: Preflight
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_inventory.nodes | default([]) or '!all' }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [always]
  roles:
    - pinion.cluster.preflight
