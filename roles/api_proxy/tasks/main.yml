---
# Delegation reaches the nodes outside --limit. One that is down catches up at its next cluster.yml;
# under run_once it would end the play.
- name: Update the other nodes' lists of API servers
  pinion.cluster.api_proxy:
    port: "{{ lookup('pinion.cluster.plan', 'proxy').port }}"
    backends: "{{ lookup('pinion.cluster.plan', 'proxy').backends }}"
  delegate_to: "{{ item }}"
  loop: "{{ lookup('pinion.cluster.plan', 'proxy_updates') if inventory_hostname == ansible_play_batch[0] else [] }}"
  ignore_unreachable: true
  any_errors_fatal: false
