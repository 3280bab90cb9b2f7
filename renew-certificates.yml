---
- name: Run renew-certificates
  ansible.builtin.import_playbook: playbooks/renew_certificates.yml
