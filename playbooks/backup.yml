---
# Saves an etcd snapshot and the cluster's keys in backup_dir on the controller.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: backup

- name: Back up
  hosts: "{{ lookup('pinion.cluster.hosts', 'nodes') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Back up
      ansible.builtin.import_tasks: steps/tasks/backup.yml
