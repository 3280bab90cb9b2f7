---
- name: Firewalls
  ansible.builtin.import_playbook: firewall.yml

- name: Members of etcd
  ansible.builtin.import_playbook: etcd.yml

- name: Hosts
  ansible.builtin.import_playbook: hosts.yml

- name: Joins
  ansible.builtin.import_playbook: join.yml

- name: Serving certificates
  ansible.builtin.import_playbook: serving.yml

- name: Labels, the default network and Multus
  ansible.builtin.import_playbook: networks.yml

- name: Open the nodes to pods
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Verify the new and changed nodes
      pinion.cluster.node_release:
        nodes: "{{ ansible_play_hosts }}"
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Changes that need a drain
  ansible.builtin.import_playbook: roll.yml

- name: What needs every API server on its new settings
  ansible.builtin.import_playbook: hardening.yml

- name: Add-ons
  ansible.builtin.import_playbook: addons.yml
