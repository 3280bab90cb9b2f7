---
- name: Fail the hosts that are not finished
  pinion.cluster.stop:
    reason: "{{ inventory_hostname }}: {{ __pinion_summary.faults[inventory_hostname] }}"
  when: inventory_hostname in __pinion_summary.faults
