---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Installs the systemd path unit that keeps 00-multus in step with the default network's config, or removes it when Multus is off.
    - The role pinion.cluster.multus calls it in the order that a takeover needs.
  module: multus_node
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (host/settings, run/multus, host/multus).
    - Records for later tasks of the run (host/multus).
  options:
    state:
      description: The step. prepared comes before the Multus pod, live after it, and settled after the canary. released and returned surround the way back to a replaced Multus.
      type: str
      default: prepared
      choices:
        - prepared
        - live
        - settled
        - released
        - returned
  short_description: Keep a host's live Multus config
EXAMPLES: |
  - name: Keep a host's live Multus config
    pinion.cluster.multus_node:
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
