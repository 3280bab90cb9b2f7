---
- name: Open the nodes to pods
  hosts: "{{ hostvars.localhost.ansible_facts.pinion_plan.hosts | default([]) or '!all' }}"
  gather_facts: false
  become: true
  tasks:
    - name: Verify the new and changed nodes
      pinion.cluster.node_release:
        nodes: "{{ ansible_play_hosts }}"
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ hostvars.localhost.ansible_facts.pinion_plan.api_host }}"
