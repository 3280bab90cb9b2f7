---
# Undoes what Pinion did to the hosts. It takes the cluster's lock where an API server answers, and needs one only to
# take Pinion's objects out of an adopted cluster.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: reset

- name: Reset
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  roles:
    - pinion.cluster.confirm
  tasks:
    - name: Hand an adopted cluster's nodes back
      ansible.builtin.include_role:
        name: pinion.cluster.multus
        tasks_from: reset
      when: lookup('pinion.cluster.plan', 'disowns')

    - name: Undo what Pinion did
      pinion.cluster.node_reset:

    - name: Take Pinion off an adopted cluster's Nodes
      pinion.cluster.node_disown:
        state: forgotten
        hosts: "{{ ansible_play_batch }}"
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
      when: lookup('pinion.cluster.plan', 'disowns')

    - name: Give the lock of a cluster that stays back
      ansible.builtin.import_role:
        name: pinion.cluster.summary
        tasks_from: unlock
      when: lookup('pinion.cluster.plan', 'unlocks')

    - name: Say that the cluster still has Pinion's objects
      pinion.cluster.stop:
        reason: >-
          The hosts are reset, but no API server answers, so the cluster still has Pinion's Multus and not the one that it replaced.
          Run reset.yml again once one does.
      run_once: true  # noqa: run-once[task]
      when: lookup('pinion.cluster.plan', 'leaves_objects')

- name: Unreachable hosts
  hosts: "{{ lookup('pinion.cluster.hosts', 'unreachable') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Name the hosts that were not reset
      pinion.cluster.stop:
        reason: "{{ inventory_hostname }} could not be reached, and was not reset."
