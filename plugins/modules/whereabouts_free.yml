---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Frees nothing while a Node is neither Ready nor tainted out of service, since it may still run such pods.
    - The CronJob kube-system/pinion-whereabouts-free runs this at whereabouts_reconcile_schedule.
  module: whereabouts_free
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
  options: {}
  short_description: Free the whereabouts addresses of pods that are gone
EXAMPLES: |
  - name: Free the whereabouts addresses of pods that are gone
    pinion.cluster.whereabouts_free:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
