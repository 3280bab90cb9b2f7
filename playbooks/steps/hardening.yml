---
- name: Encryption of Secrets
  ansible.builtin.import_playbook: encryption.yml

- name: Anonymous access
  hosts: "{{ lookup('pinion.cluster.hosts', 'closing_hosts') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Remove anonymous access to cluster-info
      pinion.cluster.anonymous_access:
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
