---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Comes after encryption_key has every API server writing. No Secret's content changes.
  module: secrets_rewrite
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, all/key_use).
  options: {}
  short_description: Store every Secret with the present key
EXAMPLES: |
  - name: Store every Secret with the present key
    pinion.cluster.secrets_rewrite:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
