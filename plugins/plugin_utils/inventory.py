# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads hosts' variables for a module that asks for them. The module decides what they mean."""

from __future__ import annotations

import datetime
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible.inventory.group import Group
from ansible.template import Templar
from ansible.vars.plugins import get_vars_from_inventory_sources

from .alike import Evaluation, abridged
from .spellings import Spellings

STEPS = Path(__file__).resolve().parents[2] / "playbooks" / "steps"


def plain(value: Any) -> Any:
    """Turn Ansible's own types, vaulted text among them, into what JSON can hold."""
    if value is None or isinstance(value, (bool, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return {str(key).lower() if isinstance(key, bool) else str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, range)):
        return [plain(item) for item in value]
    return str(value)


class InventoryReader:
    """Answers a module's _pinion_want.

    It adds groups to the inventory, but only to this forked worker's copy. That reaches the hosts
    outside --limit, which group_by cannot.
    """

    def __init__(self, task: Any, loader: Any, task_vars: Mapping[str, Any]) -> None:
        self._task = task
        self._loader = loader
        self._hostvars = task_vars["hostvars"]
        self._inventory = self._hostvars._inventory
        self._sources = list(task_vars.get("ansible_inventory_sources") or [])
        self._spellings = Spellings(loader, self._inventory._inventory.processed_sources, plain)
        self._known: dict[tuple[tuple[str, ...], str], Evaluation] = {}

    def read(self, want: Mapping[str, Any]) -> dict[str, Any]:
        """Return the groups, and the wanted variables of each host in the wanted groups."""
        added: dict[str, list[str]] = {}
        for rule in want["computed_groups"]:
            if not rule.get("only_with_variables") or self._has_variables(rule["name"]):
                for name in self._join(rule["name"], rule["from"]):
                    added.setdefault(name, []).append(rule["name"])
        self._inventory.reconcile_inventory()
        names = self._members(want["groups"], want["hosts"])
        read = names if len(names) <= want["max_hosts"] else []
        want = {**want, "variables": set(want["variables"]), "read": {*want["variables"], *want["as_written"]}}
        hosts = {name: {**self._host(name, want), "added_groups": added.get(name, [])} for name in read}
        return {
            "sources": self._sources,
            "host_count": len(names),
            "groups": {name: self._members([name]) for name in self._inventory.groups if name in want["groups"]},
            "group_names": list(self._inventory.groups),
            "strays": sorted(self._inventory.hosts.keys() - names),
            "hosts": abridged(hosts),
        }

    def _members(self, groups: Iterable[str], hosts: Iterable[str] = ()) -> list[str]:
        known = self._inventory.groups
        names = [host.name for group in groups if group in known for host in known[group].get_hosts()]
        return list(dict.fromkeys(names + [name for name in hosts if name in self._inventory.hosts]))

    def _has_variables(self, name: str) -> bool:
        if name in self._inventory.groups:
            return True
        # Named after its creation, since Ansible warns of a dash in a new group's name.
        group = Group("probe")
        group.name = name
        return bool(get_vars_from_inventory_sources(self._loader, self._sources, [group], "task"))

    def _join(self, name: str, sources: Iterable[str]) -> list[str]:
        members = set(self._members([name]))
        missing = [host for host in self._members(sources) if host not in members]
        if missing:
            group = self._inventory.groups[self._inventory.add_group(name)]
            for host in missing:
                group.add_host(self._inventory.hosts[host])
        return missing

    def _host(self, name: str, want: Mapping[str, Any]) -> dict[str, Any]:
        # Without _hosts, Ansible lists the whole play again for each host.
        raw = self._hostvars._variable_manager.get_vars(
            play=self._task.get_play(),
            task=self._task,
            host=self._inventory.hosts[name],
            _hosts=[name],
            _hosts_all=[name],
        )
        # Kubespray's plays lie directly in its playbooks folder.
        if Path(raw.get("playbook_dir", "")).resolve() == STEPS:
            raw["playbook_dir"] = str(STEPS.parent)
        self._spellings.catch_up()
        groups = tuple(raw["group_names"])
        found: dict[str, Any] = {"values": {}, "errors": {}, "respelled": {}}
        # Only wanted variables are evaluated: others may need missing filters, or create files.
        for variable in raw.keys() & want["read"]:
            known = self._known.get((groups, variable))
            if known is None or not known.holds_for(raw):
                outcome = self._evaluate(variable, raw, want)
                known = self._known[groups, variable] = Evaluation(variable, raw, outcome, plain)
            for kind, item in known.outcome.items():
                found[kind][variable] = item
        return {
            **found,
            "other_names": sorted(map(str, raw.keys() - want["read"])),
            "groups": groups,
            "inventory_dir": raw.get("inventory_dir") or "",
        }

    def _evaluate(self, variable: str, raw: dict[str, Any], want: Mapping[str, Any]) -> dict[str, Any]:
        def evaluate_with(value: Any, replaced: dict[str, Any]) -> Any:
            # Before ansible-core 2.19, a copy of the task's templar would give its lookups the task's host.
            return Templar(loader=self._loader, variables=want["fallbacks"] | raw | replaced).template(value)

        try:
            if variable not in want["variables"]:
                return {"values": plain(raw[variable])}
            value = plain(raw[variable] if _is_literal(raw[variable]) else evaluate_with(raw[variable], {}))
            places = self._spellings.find(variable, value, raw, evaluate_with)
        except Exception as error:  # A filter, a lookup or the vault can raise anything, and the report names them all.
            return {"errors": str(error)}
        return {"values": value, "respelled": places} if places else {"values": value}


def _is_literal(value: Any) -> bool:
    return value is None or isinstance(value, (int, float)) or (isinstance(value, str) and "{" not in value)
