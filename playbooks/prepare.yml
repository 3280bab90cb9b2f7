---
# Changes nothing but the cluster's lock. Import it before using any of the collection's roles on their own.
- name: Settings
  ansible.builtin.import_playbook: steps/settings.yml

- name: Bastion
  hosts: "{{ lookup('pinion.cluster.hosts', 'first_behind_bastion') }}"
  gather_facts: false
  become: false
  tags: [always]
  tasks:
    - name: Open the login that all hosts share
      ansible.builtin.raw: "true"
      changed_when: false
      check_mode: false
      ignore_unreachable: true

- name: Preflight
  hosts: "{{ lookup('pinion.cluster.hosts', 'all') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Look at the hosts
      ansible.builtin.import_tasks: ../roles/preflight/tasks/look.yml

- name: Hosts outside the run
  hosts: "{{ lookup('pinion.cluster.hosts', 'first', only_if=['look_at']) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Look outside the run
      ansible.builtin.import_tasks: ../roles/preflight/tasks/outside.yml

- name: Control planes that are down
  hosts: "{{ lookup('pinion.cluster.hosts', 'all', only_if=['mend']) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Mend
      ansible.builtin.import_tasks: ../roles/preflight/tasks/mend.yml

- name: The cluster
  hosts: "{{ lookup('pinion.cluster.hosts', 'all') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Ask the cluster
      ansible.builtin.import_tasks: ../roles/preflight/tasks/ask.yml
