---
- name: Run verify
  ansible.builtin.import_playbook: playbooks/verify.yml
