---
- name: Find the nodes that the restored cluster does not know
  pinion.cluster.node_missing:
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
  register: __pinion_missing

- name: Register them again
  pinion.cluster.node_register:
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ item }}"
  loop: "{{ __pinion_missing.hosts | default([]) }}"
