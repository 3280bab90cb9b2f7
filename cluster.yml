---
- name: Run cluster
  ansible.builtin.import_playbook: playbooks/cluster.yml
