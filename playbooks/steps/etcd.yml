---
# These plays have hosts only where etcd runs as a service.
- name: New hosts of etcd
  hosts: "{{ lookup('pinion.cluster.hosts', 'etcd_new_hosts') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [etcd]
  tasks:
    - name: Read the backup that etcd starts on
      pinion.cluster.backup_file:
        state: loaded
      run_once: true  # noqa: run-once[task]
      when: lookup('pinion.cluster.plan', 'etcd_seeds')
    - name: Prepare the new members
      ansible.builtin.import_role:
        name: pinion.cluster.etcd
        tasks_from: prepare
    - name: Start a new etcd
      when: lookup('pinion.cluster.plan', 'etcd_founds')
      block:
        - name: Start the members
          pinion.cluster.etcd_service:
            state: started
        - name: Wait for their quorum
          pinion.cluster.etcd_service:
            state: established

- name: Members of etcd, one at a time
  hosts: "{{ lookup('pinion.cluster.hosts', 'etcd_hosts') }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  tags: [etcd]
  roles:
    - pinion.cluster.etcd

- name: API servers whose etcd has other members
  hosts: "{{ lookup('pinion.cluster.hosts', 'etcd_messengers') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [etcd]
  tasks:
    - name: Tell the API servers
      ansible.builtin.import_role:
        name: pinion.cluster.etcd
        tasks_from: clients
