# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes Ansible's own copy of the inventory."""

from __future__ import annotations

from typing import Any

from ansible.utils.unsafe_proxy import wrap_var

from .records import MODULE_RECORDS, run_record


def complete(inventory: Any) -> None:
    """Give the inventory the groups and SSH options that the settings module found it to lack, once in a run.

    Only the main process can, so a play's lookup of its hosts does it. add_host would go through the whole inventory
    again for each host.
    """
    path = MODULE_RECORDS / "run" / "additions.json"
    if not path.exists() or getattr(inventory._inventory, "pinion_completed", None) == path.stat().st_mtime_ns:
        return
    for addition in run_record("additions"):
        if host := inventory.hosts.get(addition["name"]):
            for name in addition["groups"]:
                inventory.groups[name if name in inventory.groups else inventory.add_group(name)].add_host(host)
            if options := addition.get("ssh_common_args"):
                host.set_variable("ansible_ssh_common_args", wrap_var(options))
    inventory.reconcile_inventory()
    inventory._inventory.pinion_completed = path.stat().st_mtime_ns
