---
- name: Open the cluster
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Save the kubeconfig
      ansible.builtin.import_tasks: ../../roles/kubeconfig/tasks/main.yml

- name: Other nodes' lists of API servers
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned', only_if=['proxy_updates']) }}"
  gather_facts: false
  become: true
  tasks:
    - name: Update them
      ansible.builtin.import_tasks: ../../roles/api_proxy/tasks/main.yml

- name: Admit the new hosts
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned', only_if=['admits', 'has_backup']) }}"
  gather_facts: false
  become: true
  tasks:
    - name: Register the nodes that are newer than the backup
      ansible.builtin.import_tasks: ../../roles/node_setup/tasks/register.yml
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
