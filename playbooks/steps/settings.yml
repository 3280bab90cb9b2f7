---
# A play on localhost would be skipped under --limit. It serves only to report an inventory with no hosts.
- name: Settings
  hosts: "{{ 'all' if groups['all'] else 'localhost' }}"
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Settings
      ansible.builtin.import_tasks: ../../roles/settings/tasks/main.yml
