---
- name: Run backup
  ansible.builtin.import_playbook: playbooks/backup.yml
