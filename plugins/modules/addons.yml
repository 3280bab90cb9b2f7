---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Applies CoreDNS's settings, the add-ons that have a switch, and cluster_addons. A change whose pods cannot run is rolled back.
  module: addons
  notes:
    - Runs on a control-plane host as root, and talks only to the API server.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, run/settings, run/cluster_settings, host/settings, run/addon_files).
  options:
    alive:
      description: The hosts that have not failed. Node-local DNS is removed only where they are all the nodes.
      type: list
      elements: str
    stage:
      description: late is all that comes once the nodes are open, and dns is node-local DNS alone.
      type: str
      default: late
      choices:
        - late
        - dns
  short_description: Install, change and remove the add-ons
EXAMPLES: |
  - name: Install, change and remove the add-ons
    pinion.cluster.addons:
    run_once: true
    delegate_to: cp1
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
