---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
DOCUMENTATION:
  author: The Pinion authors
  description:
    - Runs on one control plane at a time, and restarts its API server. The first call makes the key, if the plan needs a new one. It is never shown, and earlier keys stay.
  module: encryption_key
  notes:
    - Runs on the host as root, and needs no Python there.
    - Supports check mode and diff.
    - Reads what earlier tasks of the run recorded (run/plan, run/secret_key, all/key_use).
    - Records for later tasks of the run (run/secret_key, host/key_use).
  options:
    state:
      description: What the API server is to do with the key. Every control plane must be reading before any is writing.
      type: str
      required: true
      choices:
        - reading
        - writing
  short_description: Give an API server the run's key for Secrets
EXAMPLES: |
  - name: Read with the new key
    pinion.cluster.encryption_key:
      state: reading
RETURN:
  changes:
    description: What changed, or would change in check mode.
    type: list
    elements: str
    returned: changed
