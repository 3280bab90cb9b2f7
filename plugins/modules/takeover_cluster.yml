---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Between begun and done, the playbooks that set hosts up refuse to run.
  module: takeover_cluster
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, run/settings, run/cluster_settings, host/settings, run/addon_files).
    - Records for later tasks of the run (run/differences).
  options:
    state:
      description: The step. redirected comes before kubeadm writes its objects, and claimed after.
      type: str
      required: true
      choices:
        - compared
        - begun
        - redirected
        - claimed
        - done
  short_description: Compare or take over another installer's default network, DNS and add-ons
EXAMPLES: |
  - name: Compare
    pinion.cluster.takeover_cluster:
      state: compared
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
