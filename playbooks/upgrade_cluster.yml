---
# Upgrades Kubernetes, the engines, Multus and Pinion's own programs, with one drain a node.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: upgrade

- name: Fetch everything before the first drain
  ansible.builtin.import_playbook: steps/hosts.yml

- name: Snapshot
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.roll_control_planes | default([]) or '!all' }}"
  gather_facts: false
  become: true
  tasks:
    - name: Take an etcd snapshot
      pinion.cluster.etcd_snapshot:
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ hostvars.localhost.ansible_facts.pinion_plan.api_host }}"
      when: not hostvars.localhost.ansible_facts.pinion_plan.adopted

- name: Labels, the default network and Multus
  ansible.builtin.import_playbook: steps/networks.yml
  vars:
    pinion_multus_upgrade: true

- name: Drain, upgrade and verify
  ansible.builtin.import_playbook: steps/roll.yml
  vars:
    pinion_batch: 20%

- name: Summary
  ansible.builtin.import_playbook: finish.yml
