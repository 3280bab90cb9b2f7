---
- name: Run remove-node
  ansible.builtin.import_playbook: playbooks/remove_node.yml
