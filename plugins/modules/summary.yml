---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Prints the table, and changes nothing.
  module: summary
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, all/status, all/changes, run/changes).
    - Records for later tasks of the run (run/unfinished).
  options:
    alive:
      description: The hosts that have not failed.
      type: list
      elements: str
      required: true
  short_description: Sum up a run
EXAMPLES: |
  - name: Sum up
    pinion.cluster.summary:
      alive: "{{ ansible_play_hosts }}"
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  faults:
    description: By host, why the run did not finish one that has not failed.
    type: dict
    returned: success
  table:
    description: 'A row for each host: kubelet, engine, Multus, pools and anything pending. Check mode adds a plan for each group of like hosts.'
    type: str
    returned: success
