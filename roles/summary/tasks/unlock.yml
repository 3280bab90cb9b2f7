---
- name: Release the lock
  pinion.cluster.cluster_lock:
    state: released
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
