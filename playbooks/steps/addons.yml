---
- name: Add-ons
  hosts: "{{ lookup('pinion.cluster.hosts', 'addon_hosts') }}"
  gather_facts: false
  become: true
  tags: [addons, apps]
  tasks:
    - name: Add-ons
      ansible.builtin.import_tasks: ../../roles/addons/tasks/main.yml

- name: Hosts that no longer enforce NetworkPolicy
  hosts: "{{ lookup('pinion.cluster.hosts', 'policy_hosts') }}"
  gather_facts: false
  become: true
  tags: [addons, apps]
  tasks:
    - name: Delete the rules that its controller has left
      pinion.cluster.policy_rules:

- name: Hosts that resolve the cluster's names
  hosts: "{{ lookup('pinion.cluster.hosts', 'resolver_hosts') }}"
  gather_facts: false
  become: true
  tags: [resolvconf]
  tasks:
    - name: Ask the cluster's DNS first
      pinion.cluster.host_resolver:
