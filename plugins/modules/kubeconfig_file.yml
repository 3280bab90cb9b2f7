---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - With kubeconfig_localhost, writes what admin_kubeconfig read to admin.conf in artifacts_dir. It never overwrites that of another cluster.
  module: kubeconfig_file
  notes:
    - Runs on the controller, whatever host the task names.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/settings, run/kubeconfig).
  options:
    state:
      description: retired renames the file of a cluster that is gone to admin.conf.CLUSTER_ID.
      type: str
      default: saved
      choices:
        - saved
        - retired
  short_description: Save the administrator's kubeconfig on the controller
EXAMPLES: |
  - name: Save the administrator's kubeconfig on the controller
    pinion.cluster.kubeconfig_file:
    run_once: true
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
  path:
    description: The file on the controller.
    type: str
    returned: success
