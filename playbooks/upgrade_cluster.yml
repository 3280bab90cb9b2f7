---
# Upgrades Kubernetes, the engines, the networks, add-ons and Pinion's own programs, with one drain a node.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: upgrade

- name: Fetch everything before the first drain
  ansible.builtin.import_playbook: steps/hosts.yml

- name: Serving certificates
  ansible.builtin.import_playbook: steps/serving.yml

- name: Snapshot
  hosts: "{{ lookup('pinion.cluster.hosts', 'roll_control_planes') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Take an etcd snapshot
      pinion.cluster.etcd_snapshot:
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
      when: lookup('pinion.cluster.plan', 'snapshots')

- name: Members of etcd
  ansible.builtin.import_playbook: steps/etcd.yml

- name: Labels, the default network and Multus
  ansible.builtin.import_playbook: steps/networks.yml

- name: Drain, upgrade and verify
  ansible.builtin.import_playbook: steps/roll.yml

- name: What needs every API server on its new settings
  ansible.builtin.import_playbook: steps/hardening.yml

- name: Add-ons
  ansible.builtin.import_playbook: steps/addons.yml

- name: Summary
  ansible.builtin.import_playbook: finish.yml
