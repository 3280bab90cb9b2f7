---
- name: Install, change and remove the add-ons
  pinion.cluster.addons:
    alive: "{{ ansible_play_hosts }}"
  diff: true
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"
