---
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
