---
# Changes nothing but the cluster's lock. Import it before using any of the collection's roles on their own.
- name: Settings
  ansible.builtin.import_playbook: steps/settings.yml

- name: Preflight
  hosts: "{{ lookup('pinion.cluster.hosts', 'all') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [always]
  roles:
    - pinion.cluster.preflight
