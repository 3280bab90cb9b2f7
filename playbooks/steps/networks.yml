---
# A host that is still in this play at its end has a verified Multus, or none to verify.
- name: Labels, the default network and Multus
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Prepare Multus
      ansible.builtin.import_role:
        name: pinion.cluster.multus
        tasks_from: prepare
      tags: [network, multus, node-label, node-taint]

    - name: Label the nodes
      ansible.builtin.import_role:
        name: pinion.cluster.node_labels
      tags: [network, multus, node-label, node-taint]

    - name: Install the default network
      ansible.builtin.import_role:
        name: pinion.cluster.default_network
      tags: [network]

    - name: Roll out Multus
      ansible.builtin.import_role:
        name: pinion.cluster.multus
        tasks_from: rollout
      tags: [network, multus]
