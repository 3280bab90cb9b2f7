---
- name: Install the default network
  pinion.cluster.default_network:
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ hostvars.localhost.ansible_facts.pinion_plan.api_host }}"
