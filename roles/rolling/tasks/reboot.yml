---
- name: Reboot and wait for the host
  pinion.cluster.node_reboot:

- name: Finish the setup on the new boot
  pinion.cluster.node_setup:
    drained: true
    rebooted: true
