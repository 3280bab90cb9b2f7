---
- name: Fetch the CA of etcd
  pinion.cluster.etcd_authority:
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'etcd_source') or inventory_hostname }}"

- name: Install etcd and its certificates
  pinion.cluster.etcd_service:
    state: prepared
