---
# Delegation reaches the nodes outside --limit. One that is down catches up at its next cluster.yml.
- name: Update the other nodes' lists of API servers
  pinion.cluster.api_proxy:
    port: "{{ hostvars.localhost.ansible_facts.pinion_plan.proxy.port }}"
    backends: "{{ hostvars.localhost.ansible_facts.pinion_plan.proxy.backends }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ item }}"
  loop: "{{ hostvars.localhost.ansible_facts.pinion_plan.proxy_updates }}"
  ignore_unreachable: true
