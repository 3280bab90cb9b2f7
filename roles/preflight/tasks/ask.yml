---
- name: Ask the cluster
  when: lookup('pinion.cluster.plan', 'asks')
  run_once: true  # noqa: run-once[task]
  block:
    - name: Look at the cluster
      pinion.cluster.cluster_state:
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    - name: Check every host against the cluster
      pinion.cluster.plan:
      delegate_to: localhost
      delegate_facts: true
      become: false

    - name: Take the cluster's lock
      pinion.cluster.cluster_lock:
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
      when: lookup('pinion.cluster.plan', 'locks')

    - name: Set the kubeconfig of the hosts' earlier cluster aside
      pinion.cluster.kubeconfig_file:
        state: retired
      when: lookup('pinion.cluster.plan', 'retires_kubeconfig')
