---
- name: Run reboot
  ansible.builtin.import_playbook: playbooks/reboot.yml
