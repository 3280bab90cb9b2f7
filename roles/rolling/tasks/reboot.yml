---
- name: Check that etcd keeps its quorum
  pinion.cluster.etcd_service:
    state: stoppable
  when: inventory_hostname in lookup('pinion.cluster.plan', 'etcd_hosts')

- name: Reboot and wait for the host
  pinion.cluster.node_reboot:

- name: Finish the setup on the new boot
  pinion.cluster.node_setup:
    drained: true
    rebooted: true
