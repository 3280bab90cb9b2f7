---
- name: Check the inventory
  pinion.cluster.settings:
  run_once: true  # noqa: run-once[task]
  delegate_to: localhost
  delegate_facts: true
  become: false
  register: __pinion_settings

# add_host, unlike group_by, reaches the hosts outside --limit that later tasks delegate to.
- name: Complete the inventory's groups
  ansible.builtin.add_host:
    name: "{{ item.name }}"
    groups: "{{ item.groups }}"
    ansible_ssh_common_args: "{{ item.ssh_common_args | default(omit) }}"
  loop: "{{ __pinion_settings.additions }}"
  loop_control:
    label: "{{ item.name }}"
  changed_when: false
