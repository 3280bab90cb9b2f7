---
# Gives Secrets a new key. The earlier keys stay, so that older snapshots can be restored.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: rotate

- name: The new key
  ansible.builtin.import_playbook: steps/encryption.yml

- name: Finish
  ansible.builtin.import_playbook: steps/unlock.yml
