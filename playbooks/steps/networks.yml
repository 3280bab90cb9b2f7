---
# The first two plays come before the engine labels, which would otherwise start or stop an older Multus's pods.
- name: The Multus that is there
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Survey
      ansible.builtin.import_tasks: ../../roles/multus/tasks/survey.yml
      tags: [network, multus, node-label, node-taint]

- name: Hosts whose Multus config may change
  hosts: "{{ lookup('pinion.cluster.hosts', 'multus_hosts', company=true) }}"
  gather_facts: false
  become: true
  tasks:
    - name: Prepare Multus
      ansible.builtin.import_tasks: ../../roles/multus/tasks/prepare.yml
      tags: [network, multus, node-label, node-taint]

- name: Labels, the default network and Multus
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Label the nodes
      ansible.builtin.import_tasks: ../../roles/node_labels/tasks/main.yml
      tags: [network, multus, node-label, node-taint]

    - name: Install the default network
      ansible.builtin.import_tasks: ../../roles/default_network/tasks/main.yml
      tags: [network]

    - name: Roll out Multus
      ansible.builtin.import_tasks: ../../roles/multus/tasks/rollout.yml
      tags: [network, multus]

# A host that is still in the run after this play has a verified Multus, or none to verify.
- name: Nodes whose Multus changed
  hosts: "{{ lookup('pinion.cluster.hosts', 'unproven', company=true) }}"
  gather_facts: false
  become: true
  tasks:
    - name: Verify Multus
      ansible.builtin.import_tasks: ../../roles/multus/tasks/prove.yml
      tags: [network, multus]
