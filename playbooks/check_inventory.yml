---
# A collection's playbook can be run by name only if the name has no dash.
- name: Check the inventory
  ansible.builtin.import_playbook: check-inventory.yml
