---
- name: Name what the drain will delete for good
  pinion.cluster.node_drain:
    preview: true
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Before the drain
  ansible.builtin.import_tasks: gate.yml
  vars:
    __pinion_gate: "{{ lookup('pinion.cluster.plan', 'before') }}"
    __pinion_next: drain

- name: Cordon and drain
  pinion.cluster.node_drain:
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Make the changes that needed the drain
  pinion.cluster.node_setup:
    drained: true
  register: __pinion_setup

- name: Reboot
  ansible.builtin.import_tasks: reboot.yml
  when: __pinion_setup.reboot

# Every step of the role acts on the play's batch alone.
- name: Hand Multus over and verify it
  ansible.builtin.import_tasks: ../../multus/tasks/main.yml

- name: Wait for kube-proxy and the default network
  pinion.cluster.node_serving:
    nodes: "{{ ansible_play_batch }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Wait until DNS answers
  pinion.cluster.node_lookup:

- name: Before the uncordon
  ansible.builtin.import_tasks: gate.yml
  vars:
    __pinion_gate: "{{ lookup('pinion.cluster.plan', 'after') }}"
    __pinion_next: uncordon

- name: Verify, uncordon and wait for the evicted pods
  pinion.cluster.node_release:
    nodes: "{{ ansible_play_batch }}"
    uncordon: true
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
