---
- name: Give the cluster's lock back
  ansible.builtin.import_tasks: unlock.yml

- name: Gather the summary
  pinion.cluster.summary:
    alive: "{{ ansible_play_hosts }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
  register: __pinion_summary

- name: Summary
  ansible.builtin.debug:
    msg: "{{ __pinion_summary.table }}"
  run_once: true  # noqa: run-once[task]

- name: Fail the hosts that are not finished
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: {{ __pinion_summary.faults[inventory_hostname] }}"
  when: inventory_hostname in __pinion_summary.faults
