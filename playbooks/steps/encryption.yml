---
# No API server may write with a key before all can read with it.
- name: Let each API server read with the key for Secrets
  hosts: "{{ lookup('pinion.cluster.hosts', 'encryption_hosts') }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Read with the key
      pinion.cluster.encryption_key:
        state: reading

- name: Let each write with it
  hosts: "{{ lookup('pinion.cluster.hosts', 'encryption_hosts') }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Write with the key
      pinion.cluster.encryption_key:
        state: writing

- name: Encrypt the stored Secrets
  hosts: "{{ lookup('pinion.cluster.hosts', 'encryption_hosts') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Store every Secret with the key
      pinion.cluster.secrets_rewrite:
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
