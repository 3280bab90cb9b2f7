---
# Ends what prepare.yml began.
- name: Finish
  hosts: "{{ lookup('pinion.cluster.hosts', 'all') }}"
  gather_facts: false
  become: true
  tags: [always]
  roles:
    - pinion.cluster.summary
