---
- name: Join etcd, or follow the settings
  pinion.cluster.etcd_service:
    state: settled

- name: Reboot a host that is no node
  when: inventory_hostname in lookup('pinion.cluster.plan', 'etcd_reboots')
  block:
    - name: Check that etcd keeps its quorum
      pinion.cluster.etcd_service:
        state: stoppable
    - name: Reboot and wait for the host
      pinion.cluster.node_reboot:
    - name: Wait for its member
      pinion.cluster.etcd_service:
        state: healthy
