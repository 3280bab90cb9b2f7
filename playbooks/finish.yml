---
# Ends what prepare.yml began.
- name: Finish
  hosts: "{{ lookup('pinion.cluster.hosts', 'all') }}"
  gather_facts: false
  become: true
  tags: [always]
  tasks:
    - name: Unlock and sum up
      ansible.builtin.import_tasks: ../roles/summary/tasks/table.yml

- name: Unfinished hosts
  hosts: "{{ lookup('pinion.cluster.hosts', 'unfinished', company=true) }}"
  gather_facts: false
  become: true
  tags: [always]
  tasks:
    - name: Fail them
      ansible.builtin.import_tasks: ../roles/summary/tasks/unfinished.yml
