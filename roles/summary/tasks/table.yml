---
- name: Give the cluster's lock back
  ansible.builtin.import_tasks: unlock.yml

- name: Summary
  pinion.cluster.summary:
    alive: "{{ ansible_play_hosts }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
  register: __pinion_summary
