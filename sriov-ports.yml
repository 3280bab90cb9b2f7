---
- name: Run sriov_ports
  ansible.builtin.import_playbook: playbooks/sriov_ports.yml
