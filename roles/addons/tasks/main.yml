---
- name: Install, change and remove the add-ons
  pinion.cluster.addons:
  diff: true
    alive: "{{ ansible_play_hosts }}"
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
