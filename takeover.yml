---
- name: Run takeover
  ansible.builtin.import_playbook: playbooks/takeover.yml
