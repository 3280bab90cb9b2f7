---
- name: Run rotate-encryption-key
  ansible.builtin.import_playbook: playbooks/rotate_encryption_key.yml
