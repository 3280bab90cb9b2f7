---
- name: Check the inventory
  ansible.builtin.import_playbook: playbooks/check-inventory.yml
