---
- name: Hosts
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  roles:
    - pinion.cluster.node_setup

# Before a host has joined, a reboot disturbs nothing.
- name: Reboot the new hosts that need it
  hosts: "{{ lookup('pinion.cluster.hosts', 'reboot_now') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Reboot
      ansible.builtin.import_role:
        name: pinion.cluster.rolling
        tasks_from: reboot
