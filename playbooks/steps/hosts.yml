---
- name: Hosts
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.hosts | default([]) or '!all' }}"
  gather_facts: false
  become: true
  roles:
    - pinion.cluster.node_setup

# Before a host has joined, a reboot disturbs nothing.
- name: Reboot the new hosts that need it
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.reboot_now | default([]) or '!all' }}"
  gather_facts: false
  become: true
  tasks:
    - name: Reboot
      ansible.builtin.import_role:
        name: pinion.cluster.rolling
        tasks_from: reboot
