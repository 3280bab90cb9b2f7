---
# A host that cannot be reached stays in the play; the plan leaves it out, and the summary names it.
- name: Look at each host
  pinion.cluster.preflight:
    checks: "{{ __pinion_action in ['install', 'scale', 'upgrade', 'migrate', 'reboot'] }}"
  ignore_unreachable: true
  any_errors_fatal: false

# Under run_once, Ansible would end the play at an unreachable host in spite of ignore_unreachable.
- name: Look at the control planes outside the run
  pinion.cluster.preflight:
    name: "{{ item }}"
  delegate_to: "{{ item }}"
  loop: >-
    {{ hostvars.localhost.ansible_facts.pinion_inventory.control_planes_outside_run
       if inventory_hostname == ansible_play_batch[0] else [] }}
  ignore_unreachable: true
  any_errors_fatal: false

- name: Choose the control plane to ask
  pinion.cluster.plan:
    action: "{{ __pinion_action }}"
    hosts: "{{ ansible_play_hosts_all }}"
    alive: "{{ ansible_play_hosts }}"
    targets: "{{ query('ansible.builtin.inventory_hostnames', node) if __pinion_action == 'remove' and node | default('') else [] }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false

- name: Ask the cluster
  when: __pinion_action not in ['reset', 'restore']
  run_once: true  # noqa: run-once[task]
  block:
    - name: Look at the cluster
      pinion.cluster.cluster_state:
      delegate_to: "{{ hostvars.localhost.ansible_facts.pinion_plan.api_host }}"

    - name: Check every host against the cluster
      pinion.cluster.plan:
      delegate_to: localhost
      delegate_facts: true
      become: false

    - name: Take the cluster's lock
      pinion.cluster.cluster_lock:
      delegate_to: "{{ hostvars.localhost.ansible_facts.pinion_plan.api_host }}"
      when: hostvars.localhost.ansible_facts.pinion_plan.locks
