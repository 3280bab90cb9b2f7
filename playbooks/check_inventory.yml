---
- name: Validate the inventory without contacting a host
  ansible.builtin.import_playbook: steps/settings.yml
