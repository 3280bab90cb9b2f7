---
- name: Install the default network
  pinion.cluster.default_network:
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
