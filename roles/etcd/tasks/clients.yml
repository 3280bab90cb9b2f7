---
# A loop takes one control plane at a time.
- name: Give each API server the list of members
  pinion.cluster.etcd_servers:
    servers: "{{ lookup('pinion.cluster.plan', 'etcd_servers') }}"
  delegate_to: "{{ item }}"
  loop: "{{ lookup('pinion.cluster.plan', 'etcd_clients') if inventory_hostname == ansible_play_batch[0] else [] }}"
