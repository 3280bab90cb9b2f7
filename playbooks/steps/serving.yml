---
# Until then, such a kubelet gives no logs and no exec.
- name: Serving certificates of kubelets
  hosts: "{{ lookup('pinion.cluster.hosts', 'serving_hosts') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Approve the kubelets' requests
      pinion.cluster.kubelet_serving:
        nodes: "{{ ansible_play_hosts }}"
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
