---
- name: Validate the inventory without contacting a host
  ansible.builtin.import_playbook: steps/settings.yml

- name: Verdict
  hosts: "{{ lookup('pinion.cluster.hosts', 'nodes') }}"
  gather_facts: false
  tasks:
    - name: Say what Pinion can do with this inventory
      ansible.builtin.debug:
        msg: "{{ __pinion_settings.verdict }}"
      run_once: true  # noqa: run-once[task]
