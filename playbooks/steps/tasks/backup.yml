---
- name: Take a backup
  run_once: true  # noqa: run-once[task]
  block:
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
