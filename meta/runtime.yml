---
# Written by `make generate`. Do not edit.
plugin_routing:
  modules:
    kernel_args:
      action_plugin: pinion.cluster.run
    multus:
      action_plugin: pinion.cluster.run
    multus_canary:
      action_plugin: pinion.cluster.run
    multus_node:
      action_plugin: pinion.cluster.run
    multus_sync:
      action_plugin: pinion.cluster.run
    multus_takeover:
      action_plugin: pinion.cluster.run
    settings:
      action_plugin: pinion.cluster.run
    verify:
      action_plugin: pinion.cluster.run
requires_ansible: '>=2.16.0'
