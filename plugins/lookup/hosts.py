# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a play its hosts."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils.records import run_record

# Ansible forks a worker for each host and task, and each would compile these anew. It runs this lookup before it forks.
for _plugin in ("..action.run", ".plan"):
    import_module(_plugin, __package__)

DOCUMENTATION = """
name: hosts
author: The Pinion authors
short_description: The hosts that a play aims at
description:
  - The name is nodes for every node of the inventory, all for those and the hosts that only run etcd, planned for
    those that the run acts on, first_behind_bastion, or a list of the fact pinion_plan, such as join_workers.
  - A list that is empty, or that the run has not made yet, matches no host.
"""


class LookupModule(LookupBase):  # type: ignore[misc]
    """lookup('pinion.cluster.hosts', NAME)."""

    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[list[str]]:
        """Return a host pattern for each name."""
        return [_hosts(name) or ["!all"] for name in terms]


def _hosts(name: str) -> list[str]:
    if name in ("nodes", "all", "first_behind_bastion"):
        inventory = settings["inventory"] if (settings := run_record("settings")) else {}
        lists = ("nodes", "etcd_only") if name == "all" else (name,)
        return [host for key in lists for host in inventory.get(key, [])]
    hosts = plan.get("hosts" if name == "planned" else name) if (plan := run_record("plan")) else []
    if not isinstance(hosts, list):
        raise AnsibleLookupError(f"the plan has no list of hosts named {name}")
    return hosts
