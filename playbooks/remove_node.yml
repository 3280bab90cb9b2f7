---
# Removes the hosts that -e node=PATTERN names. Take them out of the inventory afterwards.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: remove
    pinion_targets: "{{ query('ansible.builtin.inventory_hostnames', node) if node | default('') else [] }}"

- name: Check and confirm
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - name: Check that etcd keeps its quorum
      pinion.cluster.etcd_member:
        state: removable
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    - name: Name what the drain will delete for good
      pinion.cluster.node_drain:
        preview: true
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
  roles:
    - pinion.cluster.confirm
    - pinion.cluster.api_proxy
  tasks:
    - name: Take the members that leave off the API servers' lists
      ansible.builtin.import_role:
        name: pinion.cluster.etcd
        tasks_from: clients

- name: Remove the nodes, one at a time
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Cordon and drain
      pinion.cluster.node_drain:
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    - name: Leave etcd
      pinion.cluster.etcd_member:
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    # This comes before the Node goes, which a running kubelet would register again.
    - name: Reset the host
      pinion.cluster.node_reset:
      when: lookup('pinion.cluster.plan', 'resets')

    - name: Delete the Node
      pinion.cluster.node_delete:
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    - name: Drop the Multus DaemonSet of an engine that has lost its last node
      pinion.cluster.multus:
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Finish
  ansible.builtin.import_playbook: steps/unlock.yml
