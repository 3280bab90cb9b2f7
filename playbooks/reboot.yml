---
# Reboots nodes, one at a time unless -e serial says otherwise.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: reboot

- name: Members of etcd
  ansible.builtin.import_playbook: steps/etcd.yml

- name: Hosts
  ansible.builtin.import_playbook: steps/hosts.yml

- name: Serving certificates
  ansible.builtin.import_playbook: steps/serving.yml

- name: Drain, reboot and verify
  ansible.builtin.import_playbook: steps/roll.yml

- name: Summary
  ansible.builtin.import_playbook: finish.yml
