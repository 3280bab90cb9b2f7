---
# A host that cannot be reached stays in the play; the plan leaves it out, and the summary names it.
- name: Look at each host
  pinion.cluster.preflight:
    action: "{{ pinion_action | default(omit) }}"
  ignore_unreachable: true
  any_errors_fatal: false

- name: Prove who each host is
  pinion.cluster.plan:
    action: "{{ pinion_action | default(omit) }}"
    hosts: "{{ ansible_play_hosts_all }}"
    alive: "{{ ansible_play_hosts }}"
    targets: "{{ pinion_targets | default(omit) }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false
