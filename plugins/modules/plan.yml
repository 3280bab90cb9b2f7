---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - 'Runs on the controller, and each call takes the next step: to prove who each host is and choose the control plane to ask, to report every problem before anything changes, and to list the hosts that join, reboot or are drained.'
  module: plan
  notes:
    - Runs on the controller, whatever host the task names.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/settings, all/settings, run/cluster_settings, run/request, all/facts, run/plan, run/cluster, all/status).
    - Records for later tasks of the run (run/request, run/plan, run/brief, all/orders, run/cluster_settings, all/settings).
  options:
    action:
      description: What the run is for. Unset, it is what an earlier call said, or install.
      type: str
      choices:
        - install
        - scale
        - upgrade
        - migrate
        - reboot
        - renew
        - rotate
        - verify
        - remove
        - reset
        - backup
        - restore
        - takeover
        - latency
    alive:
      description: Those of hosts on which preflight has not failed. Only the first call needs it.
      type: list
      elements: str
    hosts:
      description: The hosts that --limit lets through. Only the first call needs it.
      type: list
      elements: str
    targets:
      description: The nodes to remove. Only the first call needs it.
      type: list
      elements: str
  short_description: Decide what a run does to which hosts
EXAMPLES: |
  - name: Plan
    pinion.cluster.plan:
    run_once: true
    delegate_to: localhost
    delegate_facts: true
RETURN:
  ansible_facts:
    description: pinion_plan holds the host lists that later plays aim at.
    type: dict
    returned: success
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
