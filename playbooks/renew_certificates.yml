---
# Renews the control planes' certificates for a year. Kubelets renew their own.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: renew

- name: Renew, one control plane at a time
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.hosts | default([]) or '!all' }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Renew the certificates
      pinion.cluster.certificates:

- name: Finish
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_inventory.nodes | default([]) or '!all' }}"
  gather_facts: false
  become: true
  tags: [always]
  tasks:
    - name: Give the cluster's lock back
      ansible.builtin.import_role:
        name: pinion.cluster.summary
        tasks_from: unlock
  roles:
    - pinion.cluster.kubeconfig
