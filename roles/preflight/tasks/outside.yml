---
# Under run_once, Ansible would end the play at an unreachable host in spite of ignore_unreachable.
- name: Look at the hosts outside the run
  pinion.cluster.preflight:
    name: "{{ item }}"
  delegate_to: "{{ item }}"
  loop: "{{ lookup('pinion.cluster.plan', 'look_at') if inventory_hostname == ansible_play_batch[0] else [] }}"
  ignore_unreachable: true
  any_errors_fatal: false

- name: Prove who those hosts are
  pinion.cluster.plan:
  when: lookup('pinion.cluster.plan', 'look_at') | length > 0
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false
