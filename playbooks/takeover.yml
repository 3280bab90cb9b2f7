---
# Makes a cluster that Kubespray or kubeadm built Pinion's own. It drains nothing, and a check ends with the comparison.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: takeover

- name: Compare the live settings with the inventory
  hosts: "{{ lookup('pinion.cluster.hosts', 'compared_hosts') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Compare each host
      pinion.cluster.takeover_host:
        state: compared

    - name: Compare the default network, DNS and the add-ons
      pinion.cluster.takeover_cluster:
        state: compared
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    - name: Gather the differences
      pinion.cluster.takeover_report:
      run_once: true  # noqa: run-once[task]
      register: __pinion_report

    - name: What the takeover changes
      ansible.builtin.debug:
        msg: "{{ __pinion_report.table }}"
      run_once: true  # noqa: run-once[task]

    - name: Give the cluster's lock back
      ansible.builtin.import_role:
        name: pinion.cluster.summary
        tasks_from: unlock
      when: __pinion_report.refused

    - name: Refuse to lose a setting
      pinion.cluster.stop:
        reason: "{{ __pinion_report.reason }}"
      run_once: true  # noqa: run-once[task]
      when: __pinion_report.refused

- name: Begin
  hosts: "{{ lookup('pinion.cluster.hosts', 'takeover_control_planes') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Put the takeover on record
      pinion.cluster.takeover_cluster:
        state: begun
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    - name: Fetch the CA of etcd
      pinion.cluster.etcd_authority:
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'etcd_source') or inventory_hostname }}"
      when: lookup('pinion.cluster.plan', 'etcd_new_hosts') | length > 0

    - name: Put the keys where a backup finds them
      pinion.cluster.takeover_host:
        state: keyed

    - name: Back up
      ansible.builtin.import_tasks: steps/tasks/backup.yml

    - name: Add Pinion's names to the API servers' certificates
      pinion.cluster.takeover_host:
        state: named

- name: Firewalls
  ansible.builtin.import_playbook: steps/firewall.yml

- name: Members of etcd, one at a time
  hosts: "{{ lookup('pinion.cluster.hosts', 'etcd_hosts') }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  roles:
    - pinion.cluster.etcd

- name: Control planes, one at a time
  hosts: "{{ lookup('pinion.cluster.hosts', 'takeover_control_planes') }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Take the node over
      ansible.builtin.import_tasks: steps/tasks/takeover.yml

- name: Workers, in batches
  hosts: "{{ lookup('pinion.cluster.hosts', 'takeover_workers') }}"
  gather_facts: false
  become: true
  serial: "{{ lookup('pinion.cluster.plan', 'batches', default=[1]) }}"
  any_errors_fatal: true
  tasks:
    - name: Take the node over
      ansible.builtin.import_tasks: steps/tasks/takeover.yml

- name: Serving certificates
  ansible.builtin.import_playbook: steps/serving.yml

# These name the endpoint, which every node has by now.
- name: The cluster's objects
  hosts: "{{ lookup('pinion.cluster.hosts', 'takeover_leader') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Send the default network to the endpoint
      pinion.cluster.takeover_cluster:
        state: redirected

    - name: Take over kube-proxy, CoreDNS and kubeadm's configuration
      pinion.cluster.takeover_host:
        state: objects

    - name: Take over the default network and the add-ons
      pinion.cluster.takeover_cluster:
        state: claimed

- name: The former API proxy
  hosts: "{{ lookup('pinion.cluster.hosts', 'takeover_workers') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Remove its static pod
      pinion.cluster.takeover_host:
        state: retired

- name: End
  hosts: "{{ lookup('pinion.cluster.hosts', 'takeover_leader') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Put the end on record
      pinion.cluster.takeover_cluster:
        state: done

    - name: Say what is next
      ansible.builtin.debug:
        msg: The cluster is Pinion's. Run cluster.yml now, and never Kubespray again.

- name: Finish
  ansible.builtin.import_playbook: steps/unlock.yml
