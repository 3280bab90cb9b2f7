---
# Ends what prepare.yml began.
- name: Finish
  hosts: "{{ lookup('pinion.cluster.hosts', 'nodes') }}"
  gather_facts: false
  become: true
  tags: [always]
  roles:
    - pinion.cluster.summary
