---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Creates a short-lived token for node_join, which is never shown. It also deletes the Node that a join left when it was cut short.
  module: join_token
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, run/cluster).
    - Records for later tasks of the run (run/join_credentials).
  options: {}
  short_description: Admit the hosts that are to join
EXAMPLES: |
  - name: Admit the hosts that are to join
    pinion.cluster.join_token:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
