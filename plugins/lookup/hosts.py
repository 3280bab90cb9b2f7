# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a play its hosts."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils.additions import complete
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
    those that the run acts on, first for one host inside --limit, first_behind_bastion, unproven for those whose
    Multus is to be verified, unfinished for those that the summary has found so, or a list of the fact pinion_plan,
    such as join_workers.
  - A list that is empty, or that the run has not made yet, matches no host.
options:
  only_if:
    description: Keys of the plan. No host matches unless one of them is true, or has items.
    type: list
    elements: str
  company:
    description: Add one more host to a list that has any. Ansible ends a run when all hosts of a play have failed.
    type: bool
    default: false
"""


class LookupModule(LookupBase):  # type: ignore[misc]
    """lookup('pinion.cluster.hosts', NAME)."""

    def run(
        self, terms: list[str], variables: Any = None, only_if: Iterable[str] = (), company: bool = False, **_: Any
    ) -> list[list[str]]:
        """Return a host pattern for each name."""
        if (hostvars := (variables or {}).get("hostvars")) is not None:
            complete(hostvars._inventory)
        wanted = not only_if or any(map((run_record("plan") or {}).get, only_if))
        lists = [_hosts(name) if wanted else [] for name in terms]
        return [(hosts + _another(hosts) if hosts and company else hosts) or ["!all"] for hosts in lists]


def _another(hosts: list[str]) -> list[str]:
    taken = set(hosts)
    return [host for host in _hosts("planned") if host not in taken][:1]


def _hosts(name: str) -> list[str]:
    if name in ("nodes", "all", "first_behind_bastion"):
        inventory = settings["inventory"] if (settings := run_record("settings")) else {}
        lists = ("nodes", "etcd_only") if name == "all" else (name,)
        return [host for key in lists for host in inventory.get(key, [])]
    if name == "first":
        return list(request["in_run"][:1]) if (request := run_record("request")) else []
    if name in ("unproven", "unfinished"):
        return run_record(name) or []
    hosts = plan.get("hosts" if name == "planned" else name) if (plan := run_record("plan")) else []
    if not isinstance(hosts, list):
        raise AnsibleLookupError(f"the plan has no list of hosts named {name}")
    return hosts
