---
- name: Read the backup that a new control plane starts on
  pinion.cluster.backup_file:
    state: loaded
  run_once: true  # noqa: run-once[task]
  when: lookup('pinion.cluster.plan', 'has_backup')

- name: Set up each host
  pinion.cluster.node_setup:

- name: List the hosts that reboot, join or are drained
  pinion.cluster.plan:
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false
