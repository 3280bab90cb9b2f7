---
- name: Check the inventory
  ansible.builtin.import_playbook: playbooks/check_inventory.yml
