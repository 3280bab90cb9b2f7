---
# Undoes what Pinion did to the hosts. It needs no API server.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: reset

- name: Reset
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.hosts | default([]) or '!all' }}"
  gather_facts: false
  become: true
  roles:
    - pinion.cluster.confirm
  tasks:
    - name: Undo what Pinion did
      pinion.cluster.node_reset:

- name: Unreachable hosts
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.unreachable | default([]) or '!all' }}"
  gather_facts: false
  become: true
  tasks:
    - name: Name the hosts that were not reset
      ansible.builtin.fail:
        msg: "{{ inventory_hostname }} could not be reached, and was not reset."
