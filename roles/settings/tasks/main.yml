---
- name: Check the inventory
  pinion.cluster.settings:
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false
  register: __pinion_settings

# The lookup does it, in Ansible's main process, which is where run_once is evaluated.
- name: Complete the inventory's groups
  ansible.builtin.debug:
    msg: The inventory has its computed groups.
    verbosity: 1
  run_once: "{{ lookup('pinion.cluster.hosts', 'nodes') | length > 0 }}"  # noqa: run-once[task]
