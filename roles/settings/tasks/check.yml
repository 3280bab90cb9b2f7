---
- name: Check the inventory
  pinion.cluster.settings:
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false
  register: __pinion_settings
