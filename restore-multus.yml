---
- name: Run restore_multus
  ansible.builtin.import_playbook: playbooks/restore_multus.yml
