---
# Puts the cluster's objects back as they are in -e backup_file=PATH. It needs no API server.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: restore

- name: Firewalls
  ansible.builtin.import_playbook: steps/firewall.yml

- name: Restore
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  pre_tasks:
    - name: Fetch the keys that a snapshot lacks
      pinion.cluster.control_plane_keys:
        hosts: "{{ ansible_play_hosts[:1] }}"
      run_once: true  # noqa: run-once[task]
      when: lookup('pinion.cluster.plan', 'fetches_keys')

    - name: Read the backup
      pinion.cluster.backup_file:
        state: loaded
      run_once: true  # noqa: run-once[task]

    - name: Check that each host can take it
      pinion.cluster.etcd_restore:
        state: checked
  roles:
    - pinion.cluster.confirm
  tasks:
    - name: Prepare the hosts of etcd that have no member
      ansible.builtin.import_role:
        name: pinion.cluster.etcd
        tasks_from: prepare
      when: lookup('pinion.cluster.plan', 'etcd_new_hosts') | length > 0

    - name: Unpack the snapshot beside etcd's data
      pinion.cluster.etcd_restore:
        state: staged

    - name: Stop the control plane
      pinion.cluster.etcd_restore:
        state: stopped

    - name: Start it on the restored data
      pinion.cluster.etcd_restore:
        state: started

    - name: Wait for the API server
      pinion.cluster.etcd_restore:
        state: ready

    - name: Register the nodes that are newer than the backup
      ansible.builtin.import_role:
        name: pinion.cluster.node_setup
        tasks_from: register

    - name: Wait until each node starts pods and reaches Services
      pinion.cluster.cluster_restored:
      run_once: true  # noqa: run-once[task]
      register: __pinion_restored

    - name: Summary
      ansible.builtin.debug:
        msg: "{{ __pinion_restored.table }}"
      run_once: true  # noqa: run-once[task]

    - name: Fail unless every node works
      pinion.cluster.stop:
        reason: "The data is restored, but the cluster does not work yet. {{ __pinion_restored.faults }}"
      run_once: true  # noqa: run-once[task]
      when: __pinion_restored.faults | length > 0
