---
- name: Run restore
  ansible.builtin.import_playbook: playbooks/restore.yml
