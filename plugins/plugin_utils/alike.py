# SPDX-License-Identifier: GPL-3.0-or-later
"""Spares hosts with the same groups the work that has been done for the first of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .spellings import WHOLE_INVENTORY, words

# Jinja with one of these words can differ from host to host without naming a variable that does.
_VARYING = frozenset(("lookup", "query", "q", "random", "shuffle", "random_mac", "include", "import"))
_UNSET = object()


class Evaluation:
    """What one host's variable came to, and all that could make another's differ."""

    def __init__(
        self, variable: str, raw: Mapping[str, Any], outcome: dict[str, Any], plain: Callable[[Any], Any]
    ) -> None:
        self.outcome = outcome
        self._used: dict[str, Any] = {}
        self._varies = "errors" in outcome
        names = [variable]
        for name in names:
            if name not in self._used and name != "group_names":
                self._used[name] = raw.get(name, _UNSET)
                if name in raw and name not in WHOLE_INVENTORY:
                    try:
                        names.extend(words(plain(raw[name])))
                    except Exception:  # The vault's errors differ between releases of Ansible.
                        self._varies = True
        self._varies |= not _VARYING.isdisjoint(names)

    def holds_for(self, raw: Mapping[str, Any]) -> bool:
        """Report whether a host of the same groups has, under each name that the Jinja uses, the very same value."""
        return not self._varies and all(raw.get(name, _UNSET) is value for name, value in self._used.items())


def abridged(hosts: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Leave, of each host that differs from the first of its groups in values alone, only those values."""
    firsts: dict[Any, str] = {}
    brief = {}
    for name, host in hosts.items():
        like = firsts.setdefault(host["groups"], name)
        values, others = host["values"], hosts[like]["values"]
        if like != name and values.keys() == others.keys() and {**host, "values": others} == hosts[like]:
            brief[name] = {"like": like, "values": {k: v for k, v in values.items() if v is not others[k]}}
    return hosts | brief
