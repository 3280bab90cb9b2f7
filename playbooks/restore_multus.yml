---
# Brings back the Multus DaemonSets that cluster.yml took over from, and removes Pinion's.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml

- name: Restore the replaced Multus
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Hand the nodes back
      ansible.builtin.import_role:
        name: pinion.cluster.multus
        tasks_from: restore

    - name: Give the cluster's lock back
      ansible.builtin.import_role:
        name: pinion.cluster.summary
        tasks_from: unlock

    - name: Say what is left to do
      ansible.builtin.debug:
        msg: "Set kube_network_plugin_multus: false for Pinion's runs, or the next cluster.yml takes over again. verify.yml tests the restored Multus."
      run_once: true  # noqa: run-once[task]
