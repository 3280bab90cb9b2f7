# SPDX-License-Identifier: GPL-3.0-or-later
"""Ends a run with a summary where no task has printed one, as after every host of a step has failed."""

from __future__ import annotations

from typing import Any

from ansible import context
from ansible.plugins.callback import CallbackBase

from .records import FOLDER, MODULE_RECORDS, Records
from .runners import Builds, RunError, module_spec, run_on_controller


class Closing(CallbackBase):  # type: ignore[misc]
    """A callback that needs no line in ansible.cfg, since Ansible finds it beside the playbooks."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "pinion_closing"

    def __init__(self) -> None:
        super().__init__()
        self._failed: dict[str, str] = {}

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        """Note the task."""
        self._failed[result._host.name] = result._task.name or result._task.action

    v2_runner_on_unreachable = v2_runner_on_failed

    def v2_playbook_on_stats(self, stats: Any) -> None:
        """Print the summary after the recap."""
        records = Records(MODULE_RECORDS, "")
        # The summary module writes run/unfinished.
        if not records.get("run/open") or records.get("run/unfinished") is not None:
            return
        records.put("run/open", False)
        # A failure may have been ignored, or rescued.
        lost = {host for counts in (stats.failures, stats.dark) for host, count in counts.items() if count}
        arguments = {
            "failed": {host: task for host, task in self._failed.items() if host in lost},
            "changed": bool(stats.changed),
            "_ansible_check_mode": bool(context.CLIARGS.get("check")),
            "_pinion_records": records.read(module_spec("closing")["reads"], None),
        }
        try:
            answer = run_on_controller(Builds(Records(FOLDER, ""), self._display.display), "closing", arguments, {})
        except RunError:  # The program could not be built, which the first task has said.
            return
        if text := answer.get("text") or answer.get("msg"):
            self._display.banner("SUMMARY")
            self._display.display(text.rstrip())
