---
- name: Check the inventory
  ansible.builtin.import_tasks: check.yml

# The lookup does it, in Ansible's main process, which is where run_once is evaluated. The playbooks call it for their hosts anyway.
- name: Complete the inventory's groups
  ansible.builtin.debug:
    msg: The inventory has its computed groups.
    verbosity: 1
  run_once: "{{ lookup('pinion.cluster.hosts', 'nodes') | length > 0 }}"  # noqa: run-once[task]
