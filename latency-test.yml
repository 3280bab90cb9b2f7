---
- name: Run latency_test
  ansible.builtin.import_playbook: playbooks/latency_test.yml
