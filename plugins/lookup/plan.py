# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads what the plan module has decided."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils.records import run_record

DOCUMENTATION = """
name: plan
author: The Pinion authors
short_description: One decision of the run's plan, such as api_host
description: The names are the keys of the fact pinion_plan. Import pinion.cluster.prepare first.
options:
  default:
    description: The answer while the run has no plan, as under --list-tasks. Unset, that is an error.
    type: raw
"""


class LookupModule(LookupBase):  # type: ignore[misc]
    """lookup('pinion.cluster.plan', NAME)."""

    def run(self, terms: list[str], variables: Any = None, **kwargs: Any) -> list[Any]:
        """Return the plan's value for each name."""
        if (plan := run_record("plan")) is None:
            if "default" in kwargs:
                return [kwargs["default"] for _ in terms]
            raise AnsibleLookupError("the run has no plan yet: import pinion.cluster.prepare first")
        if unknown := set(terms) - plan.keys():
            raise AnsibleLookupError(f"the plan has no {', '.join(unknown)}: use one of {', '.join(plan)}")
        return [plan[name] for name in terms]
