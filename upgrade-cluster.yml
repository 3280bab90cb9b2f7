---
- name: Run upgrade-cluster
  ansible.builtin.import_playbook: playbooks/upgrade_cluster.yml
