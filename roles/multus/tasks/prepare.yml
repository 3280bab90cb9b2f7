---
- name: Keep the live Multus config
  pinion.cluster.multus_node:
    state: prepared
