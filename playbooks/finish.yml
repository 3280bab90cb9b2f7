---
# Ends what prepare.yml began.
- name: Finish
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_inventory.nodes | default([]) or '!all' }}"
  gather_facts: false
  become: true
  tags: [always]
  roles:
    - pinion.cluster.summary
