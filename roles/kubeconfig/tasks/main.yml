---
- name: Read the administrator's kubeconfig
  pinion.cluster.admin_kubeconfig:
  run_once: true  # noqa: run-once[task]
  delegate_to: "{{ lookup('pinion.cluster.plan', 'api_host') }}"

- name: Save it on the controller
  pinion.cluster.kubeconfig_file:
  run_once: true  # noqa: run-once[task]
