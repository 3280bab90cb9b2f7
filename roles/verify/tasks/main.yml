---
- name: Verify networks and pinning
  pinion.cluster.verify:
    hosts: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
  register: __pinion_verify

- name: Verify the hosts' own CPU pools
  pinion.cluster.pinning_verify:
  any_errors_fatal: true

- name: Show what was verified
  ansible.builtin.debug:
    msg: "{{ __pinion_verify.verified }}"
  run_once: true  # noqa: run-once[task]
