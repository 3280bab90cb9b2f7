---
- name: Run migrate-engine
  ansible.builtin.import_playbook: playbooks/migrate_engine.yml
