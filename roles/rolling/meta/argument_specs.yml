---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      cpu_isolation_reboot:
        description: 'Which hosts may reboot: those not yet joined (new), joined ones too (rolling), or none.'
        type: str
        default: new
        choices:
          - new
          - rolling
          - never
      drain_checks_dns:
        description: Uncordon a node only once the cluster's DNS answers its host. Turn it off where a policy lets only pods ask.
        type: bool
        default: true
      drain_fallback_enabled:
        description: After a failed drain, delete the pods in spite of their disruption budgets.
        type: bool
        default: false
      drain_fallback_grace_period:
        description: drain_grace_period for the fallback.
        type: int
        default: -1
      drain_fallback_retries:
        description: drain_retries for the fallback.
        type: int
      drain_fallback_timeout:
        description: drain_timeout for the fallback.
        type: dict
        default: 360s
      drain_grace_period:
        description: Seconds that each pod gets to stop. -1 gives each its own terminationGracePeriodSeconds.
        type: int
        default: -1
      drain_nodes:
        description: Drain a node before a disruptive change.
        type: bool
        default: true
      drain_pod_selector:
        description: Drain only the pods that match this label selector.
        type: str
      drain_recovery_timeout:
        description: How long the workloads that a drain took pods from may need to be as available as before. 0 does not wait for them.
        type: dict
        default: 300s
      drain_retries:
        description: Further attempts after a failed drain.
        type: int
        default: 3
      drain_retry_delay_seconds:
        description: The pause between attempts.
        type: int
        default: 10
      drain_timeout:
        description: The deadline of one attempt to drain.
        type: dict
        default: 360s
      reboot_timeout:
        description: How long a host may take to come back.
        type: dict
        default: 900s
      upgrade_node_always_cordon:
        description: Drain also a node that is not Ready. One that is already cordoned is always drained.
        type: bool
        default: false
      upgrade_node_confirm:
        description: Ask before each node's upgrade.
        type: bool
        default: false
      upgrade_node_fail_if_drain_fails:
        description: Stop when a drain fails.
        type: bool
        default: true
      upgrade_node_pause_seconds:
        description: Wait before each node's upgrade.
        type: int
      upgrade_node_post_upgrade_confirm:
        description: Ask before an upgraded node is uncordoned.
        type: bool
        default: false
      upgrade_node_post_upgrade_pause_seconds:
        description: Wait before an upgraded node is uncordoned.
        type: int
      upgrade_node_uncordon_after_drain_failure:
        description: Uncordon a node whose drain failed.
        type: bool
        default: true
    short_description: Cordon, drain, change, verify and uncordon a batch of nodes
