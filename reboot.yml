---
- name: Run the collection playbook
  ansible.builtin.import_playbook: pinion.cluster.reboot
