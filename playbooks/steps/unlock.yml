---
# Ends a run after which the saved kubeconfig may need another server or certificate.
- name: Finish
  hosts: "{{ lookup('pinion.cluster.hosts', 'all') }}"
  gather_facts: false
  become: true
  tags: [always]
  tasks:
    - name: Give the cluster's lock back
      ansible.builtin.import_role:
        name: pinion.cluster.summary
        tasks_from: unlock
  roles:
    - pinion.cluster.kubeconfig
