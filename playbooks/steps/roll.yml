---
# A node that fails stops the rollout, and stays cordoned until a rerun finishes it.
- name: Change the control planes, one at a time
  hosts: "{{ lookup('pinion.cluster.hosts', 'roll_control_planes') }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Drain, change and verify
      ansible.builtin.import_tasks: ../../roles/rolling/tasks/main.yml

- name: Change the workers, in batches
  hosts: "{{ lookup('pinion.cluster.hosts', 'roll_workers') }}"
  gather_facts: false
  become: true
  serial: "{{ lookup('pinion.cluster.plan', 'batches', default=[1]) }}"
  any_errors_fatal: true
  tasks:
    - name: Drain, change and verify
      ansible.builtin.import_tasks: ../../roles/rolling/tasks/main.yml

# kubeadm may have renewed its certificate, and kube-vip may have a new address.
- name: Save the kubeconfig again
  hosts: "{{ lookup('pinion.cluster.hosts', 'roll_control_planes') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Save it
      ansible.builtin.import_tasks: ../../roles/kubeconfig/tasks/main.yml
