---
# A node that fails stops the rollout, and stays cordoned until a rerun finishes it.
- name: Change the control planes, one at a time
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.roll_control_planes | default([]) or '!all' }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  roles:
    - pinion.cluster.rolling

- name: Change the workers, in batches
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.roll_workers | default([]) or '!all' }}"
  gather_facts: false
  become: true
  serial: "{{ serial | default(pinion_batch | default(1)) }}"
  any_errors_fatal: true
  roles:
    - pinion.cluster.rolling
