---
# Renews the control planes' certificates for a year, and those of kubelets that can no longer renew their own.
# It needs no API server.
- name: Settings and preflight
  ansible.builtin.import_playbook: prepare.yml
  vars:
    pinion_action: renew

# All come before any restart: etcd has no quorum until its members accept each other.
- name: Issue the control planes' certificates
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Renew the certificates
      pinion.cluster.certificates:
        state: issued

# A kubelet does not start on an expired certificate, and without it no static pod does.
- name: Renew the certificates of kubelets
  hosts: "{{ lookup('pinion.cluster.hosts', 'nodes') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Find those that kubelet cannot renew
      pinion.cluster.kubelet_certificate:
        state: requested

    - name: Sign them again
      pinion.cluster.kubelet_certificate_sign:
      run_once: true  # noqa: run-once[task]
      delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

    - name: Give them to kubelet
      pinion.cluster.kubelet_certificate:
        state: installed

- name: Restart the components, one control plane at a time
  hosts: "{{ lookup('pinion.cluster.hosts', 'planned') }}"
  gather_facts: false
  become: true
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Load the new certificates
      pinion.cluster.certificates:
        state: loaded

- name: Finish
  ansible.builtin.import_playbook: steps/unlock.yml
