---
- name: Open the cluster
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  roles:
    - pinion.cluster.kubeconfig
    - pinion.cluster.api_proxy
  tasks:
    - name: Register the nodes that are newer than the backup
      ansible.builtin.import_role:
        name: pinion.cluster.node_setup
        tasks_from: register
      when: lookup('pinion.cluster.plan', 'has_backup')

    - name: Admit the new hosts
      pinion.cluster.join_token:
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
      when: lookup('pinion.cluster.plan', 'admits')

    - name: Fetch the keys for the new control planes
      pinion.cluster.control_plane_keys:
        hosts: "{{ lookup('pinion.cluster.plan', 'join_control_planes') }}"
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
      when: lookup('pinion.cluster.plan', 'join_control_planes') | length > 0

# etcd takes one new member at a time.
- name: Join the control planes
  hosts: "{{ lookup('pinion.cluster.hosts', 'join_control_planes') }}"
  gather_facts: false
  become: true
  serial: 1
  tasks:
    - name: Join as a control plane
      pinion.cluster.node_join:

- name: Join the workers
  hosts: "{{ lookup('pinion.cluster.hosts', 'join_workers') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Join as a worker
      pinion.cluster.node_join:
