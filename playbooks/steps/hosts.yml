---
# A kubelet may name the cache only once it runs.
- name: Node-local DNS for a running cluster
  hosts: "{{ lookup('pinion.cluster.hosts', 'early_dns_hosts') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Install node-local DNS
      pinion.cluster.addons:
        stage: dns
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Hosts
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Set up the hosts
      ansible.builtin.import_tasks: ../../roles/node_setup/tasks/main.yml

# Before a host has joined, a reboot disturbs nothing.
- name: Reboot the new hosts that need it
  hosts: "{{ lookup('pinion.cluster.hosts', 'reboot_now') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Reboot
      ansible.builtin.import_tasks: ../../roles/rolling/tasks/reboot.yml
