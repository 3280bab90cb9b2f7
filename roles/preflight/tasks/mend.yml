---
- name: Mend the control planes that a setting took down
  pinion.cluster.control_plane_mend:
  when: inventory_hostname in lookup('pinion.cluster.hosts', 'mend')

- name: Choose the control plane to ask
  pinion.cluster.plan:
  when: lookup('pinion.cluster.plan', 'mend') | length > 0
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false
