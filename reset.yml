---
- name: Run reset
  ansible.builtin.import_playbook: playbooks/reset.yml
