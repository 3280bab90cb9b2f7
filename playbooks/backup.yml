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
  run_once: true  # noqa: run-once[play]
  tasks:
    - name: Take an etcd snapshot
      pinion.cluster.etcd_snapshot:
        fetch: true
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    - name: Save the backup
      pinion.cluster.backup_file:
        state: saved
      register: __pinion_backup

    - name: Say where it is
      ansible.builtin.debug:
        msg: "The backup is {{ __pinion_backup.path }}. It holds the cluster's keys and Secrets."
