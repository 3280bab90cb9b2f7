# SPDX-License-Identifier: GPL-3.0-or-later
"""Ends a run with a summary where no task has printed one, as after every host of a step has failed."""

from __future__ import annotations

import atexit
import sys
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
        self._busy: dict[str, str] = {}
        # Ansible never flushes, so a log or a pipe would get the lines of progress minutes late.
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        atexit.register(self._at_exit)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        """Note the task, until it has ended well."""
        self._busy[host.name] = task.name or task.action

    def v2_runner_on_ok(self, result: Any) -> None:
        """Forget the task."""
        self._busy.pop(result._host.name, None)

    v2_runner_on_skipped = v2_runner_on_ok

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        """Note the task."""
        self._failed[result._host.name] = result._task.name or result._task.action

    v2_runner_on_unreachable = v2_runner_on_failed

    def v2_playbook_on_stats(self, stats: Any) -> None:
        """Print the summary after the recap."""
        # A failure may have been ignored, or rescued.
        lost = {host for counts in (stats.failures, stats.dark) for host, count in counts.items() if count}
        failed = {host: task for host, task in self._failed.items() if host in lost}
        self._close({"failed": failed, "changed": bool(stats.changed)})

    def _at_exit(self) -> None:
        """Print the summary after Ctrl-C, of which Ansible tells no callback."""
        failed = {host: task for host, task in self._failed.items() if self._busy.get(host) == task}
        self._close({"failed": failed, "interrupted": self._busy})

    def _close(self, outcome: dict[str, Any]) -> None:
        records = Records(MODULE_RECORDS, "")
        # The summary module writes run/unfinished.
        if not records.get("run/open") or records.get("run/unfinished") is not None:
            return
        records.put("run/open", False)
        arguments = {
            **outcome,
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
