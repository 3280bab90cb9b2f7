---
- name: Release the lock
  pinion.cluster.cluster_lock:
    state: released
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ hostvars.localhost.ansible_facts.pinion_plan.api_host }}"
