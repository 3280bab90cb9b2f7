---
# A host that cannot be reached stays in the play; the plan leaves it out, and the summary names it.
- name: Look at each host
  pinion.cluster.preflight:
    action: "{{ pinion_action | default(omit) }}"
  ignore_unreachable: true
  any_errors_fatal: false

- name: Prove who each host is
  pinion.cluster.plan:
    action: "{{ pinion_action | default(omit) }}"
    hosts: "{{ ansible_play_hosts_all }}"
    alive: "{{ ansible_play_hosts }}"
    targets: "{{ pinion_targets | default(omit) }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false

# Under run_once, Ansible would end the play at an unreachable host in spite of ignore_unreachable.
- name: Look at the hosts outside the run
  pinion.cluster.preflight:
    name: "{{ item }}"
  delegate_to: "{{ item }}"
  loop: "{{ lookup('pinion.cluster.plan', 'look_at') if inventory_hostname == ansible_play_batch[0] else [] }}"
  ignore_unreachable: true
  any_errors_fatal: false

- name: Prove who those hosts are
  pinion.cluster.plan:
  when: lookup('pinion.cluster.plan', 'look_at') | length > 0
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false

- name: Mend the control planes that a setting took down
  pinion.cluster.control_plane_mend:
  when: inventory_hostname in lookup('pinion.cluster.hosts', 'mend')

- name: Choose the control plane to ask
  pinion.cluster.plan:
  when: lookup('pinion.cluster.plan', 'mend') | length > 0
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false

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
