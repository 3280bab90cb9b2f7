---
- name: Run scale
  ansible.builtin.import_playbook: playbooks/scale.yml
