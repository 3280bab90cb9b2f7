---
- name: Add-ons
  hosts: "{{ lookup('pinion.cluster.hosts', 'addon_hosts') }}"
  gather_facts: false
  become: true
  tags: [addons, apps]
  roles:
    - pinion.cluster.addons

- name: Hosts that resolve the cluster's names
  hosts: "{{ lookup('pinion.cluster.hosts', 'resolver_hosts') }}"
  gather_facts: false
  become: true
  tags: [resolvconf]
  tasks:
    - name: Ask the cluster's DNS first
      pinion.cluster.host_resolver:
