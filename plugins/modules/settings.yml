---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Reads the variables of every node, also those outside --limit, and reports all problems together. It contacts no host.
    - Later modules of the run receive the settings, which never become Ansible variables.
  module: settings
  notes:
    - Runs on the controller, whatever host the task names.
    - Supports check mode and diff.
    - Records for later tasks of the run (all/settings, run/additions, run/settings, run/cluster_settings, run/addon_files).
  options: {}
  short_description: Normalise and validate the inventory
EXAMPLES: |
  - name: Check the inventory
    pinion.cluster.settings:
    run_once: true
    delegate_to: localhost
    delegate_facts: true
RETURN:
  additions:
    description: The computed groups and SSH options that each host lacks. The next play whose hosts come from the lookup hosts adds them.
    type: list
    elements: dict
    returned: success
  ansible_facts:
    description: pinion_inventory lists control_planes, workers, nodes, etcd, etcd_only and control_planes_outside_run.
    type: dict
    returned: success
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  verdict:
    description: Whether Pinion can build the cluster, or only adopt it.
    type: str
    returned: success
