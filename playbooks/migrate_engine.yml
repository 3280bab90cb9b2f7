---
# Moves nodes to the engine that container_manager now names.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: migrate

- name: Fetch what the new engines need
  ansible.builtin.import_playbook: steps/hosts.yml

- name: Serving certificates
  ansible.builtin.import_playbook: steps/serving.yml

- name: Drain, switch, relabel and verify
  ansible.builtin.import_playbook: steps/roll.yml

- name: Summary
  ansible.builtin.import_playbook: finish.yml
