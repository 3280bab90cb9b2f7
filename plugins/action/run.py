# SPDX-License-Identifier: GPL-3.0-or-later
"""The action plugin behind every Pinion module. It carries JSON to a Go binary and back."""

from __future__ import annotations

import getpass
import os
import shlex
import shutil
import socket
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from ansible.utils.unsafe_proxy import wrap_var

from ..plugin_utils.inventory import InventoryReader, plain
from ..plugin_utils.progress import Voice, showing_waits
from ..plugin_utils.records import FOLDER, MODULE_RECORDS, Records
from ..plugin_utils.runners import Builds, HostRunner, Output, RunError, module_spec, run_on_controller
from ..plugin_utils.transfer import fetch, send

CACHE = "/var/lib/pinion/cache"
RETRY_SECONDS = 2
# A host that reboots does not close its connections, so ssh has to notice by itself.
KEEPALIVE = "-o ServerAliveInterval=5 -o ServerAliveCountMax=6"

Result = dict[str, Any]
display = Display()


class ModuleFailed(AnsibleActionFail):  # type: ignore[misc]
    """A result that Ansible prints once. From 2.19 it prints one that is returned as an exception too."""

    omit_exception_key = True

    def __init__(self, result: Result) -> None:
        super().__init__(result["msg"], result=result)
        result.pop("exception", None)


class ActionModule(ActionBase):  # type: ignore[misc]
    """Runs the module that the task names."""

    _supports_check_mode = True
    _supports_async = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        """Call the module until it has nothing more to ask for."""
        super().run(tmp, task_vars)
        task_vars = task_vars or {}
        self._module = (self._task.resolved_action or self._task.action).rpartition(".")[2]
        self._spec = module_spec(self._module)
        self._records = Records(MODULE_RECORDS, task_vars["inventory_hostname"])
        self._builds = Builds(Records(FOLDER, ""), display.display)
        if self._spec.get("begins_run"):
            shutil.rmtree(MODULE_RECORDS, ignore_errors=True)
            self._records.put("run/open", True)
        self._total: Result = {"changed": False, "warnings": [], "diff": []}

        arguments = {
            **plain(self._task.args),
            "_ansible_check_mode": bool(self._task.check_mode),
            "_ansible_diff": bool(self._task.diff),
            "_pinion_host": task_vars["inventory_hostname"],
        }
        exported: dict[str, Any] = {}
        self._compute_environment_string(exported)
        environment = {name: str(value) for name, value in plain(exported).items()}
        host = task_vars["inventory_hostname"]
        once = self._task.run_once or "ansible_loop_var" in task_vars
        self._voice = Voice(FOLDER / "progress", (self._task.delegate_to if once else None) or host, display.display)
        play = [host] if once else task_vars.get("ansible_play_hosts_all") or [host]
        self._place = f" ({play.index(host) + 1}/{len(play)})" if len(play) > 1 and host in play else ""
        try:
            with self._voice.working(self._task.name or self._module, self._task._uuid, len(play)):
                if self._spec["binary"] == "pinion":
                    result = self._on_controller(arguments, environment, task_vars)
                else:
                    result = self._on_host(arguments, environment, task_vars)
        except RunError as error:
            result = {"failed": True, "msg": str(error)}
        except AnsibleConnectionFailure as error:
            result = {"unreachable": True, "msg": str(error)}
        if self._task.check_mode and (changes := result.get("changes")):
            key = "run/changes" if once else "host/changes"
            self._records.put(key, (self._records.get(key) or []) + changes)
        result.update({key: value for key, value in self._total.items() if value or key == "changed"})
        wrapped: Result = wrap_var(result)
        # Ansible applies these keywords only to a result that is returned.
        task = self._task
        if result.get("failed") and not (task.failed_when or task.changed_when or task.until or task.retries):
            for warning in wrapped.pop("warnings", ()):
                display.warning(warning)
            raise ModuleFailed(wrapped)
        return wrapped

    def _on_controller(self, arguments: Result, environment: dict[str, str], task_vars: dict[str, Any]) -> Result:
        arguments["_pinion_controller"] = {
            "hostname": socket.gethostname(),
            "user": _user(),
            "pid": os.getppid(),
            "playbook": " ".join(context.CLIARGS.get("args") or ()),
            "play_hosts": list(task_vars.get("ansible_play_hosts") or ()),
            "serial": self._serial(task_vars),
            "files": str(self._files()),
        }

        def call() -> Result:
            return self._absorb(run_on_controller(self._builds, self._module, self._with(arguments), environment))

        result = call()
        if want := result.pop("_pinion_want", None):
            reader = InventoryReader(self._task, self._loader, task_vars)
            arguments["_pinion_state"] = reader.read(want)
            result = call()
        return result

    def _serial(self, task_vars: dict[str, Any]) -> str:
        if "serial" not in task_vars:
            return ""
        variables = task_vars["hostvars"]._variable_manager.get_vars(play=self._task.get_play())
        value = self._templar.copy_with_new_env(available_variables=variables).template(variables.get("serial"))
        return "" if value is None else str(plain(value))

    def _on_host(self, arguments: Result, environment: dict[str, str], task_vars: dict[str, Any]) -> Result:
        target = self._task.delegate_to or task_vars["inventory_hostname"]
        target_vars = task_vars.get("ansible_delegated_vars", {}).get(target, task_vars)
        cache = str(self._templar.template(target_vars.get("pinion_cache_dir", CACHE)))
        if not cache.startswith("/"):
            raise RunError(f"pinion_cache_dir is {cache!r}: give an absolute path")
        watch = partial(
            showing_waits,
            lambda command: str(self._low_level_execute_command(command)["stdout"]),
            self._voice.say,
        )
        runner = HostRunner(self._shell, watch, self._builds, Records(FOLDER, target), cache)

        def call() -> Result:
            uploaded: set[str] = set()
            while True:
                binary, ships = self._spec["binary"], self._spec["ships"]
                result = self._absorb(runner.run(binary, self._module, ships, self._with(arguments), environment))
                if file := result.pop("_pinion_fetch", None):
                    fetch(self._shell, self._files(), file["name"], file["path"], file["size"])
                if file := result.pop("_pinion_receive", None):
                    send(self._shell, self._files(), file["name"], file["path"])
                    arguments.setdefault("_pinion_received", []).append(file["name"])
                    continue
                needed = set(result.pop("_pinion_need", None) or ())
                if not needed:
                    return result
                if needed <= uploaded:
                    raise RunError(f"{', '.join(sorted(needed))} was uploaded to {cache}, but the module cannot use it")
                runner.upload(sorted(needed - uploaded))
                uploaded |= needed

        result = self._wait(call(), arguments, call)
        self._total["warnings"] += [
            f"{target}: {name} in the module cache {cache} was damaged, and Pinion has discarded that copy"
            for name in sorted(runner.damaged)
        ]
        return result

    def _files(self) -> Path:
        folder = FOLDER / "files"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def _with(self, arguments: Result) -> Result:
        if (hosts := arguments.get(self._spec.get("hosts_argument", ""))) is not None:
            hosts = [str(host) for host in (hosts if isinstance(hosts, list) else [hosts])]
        return {**arguments, "_pinion_records": self._records.read(self._spec["reads"], hosts)}

    def _absorb(self, result: Result) -> Result:
        """Store the call's records, and add its changes to those of the task's earlier calls."""
        self._records.save(result.pop("_pinion_save", None) or {})
        for line in result.pop("_pinion_say", ()):
            self._voice.say(line + self._place)
        if text := result.pop("_pinion_show", None):
            display.banner("SUMMARY")
            display.display(text.rstrip())
        self._total["changed"] |= bool(result.pop("changed"))
        for key in ("warnings", "diff"):
            for item in result.pop(key, ()):
                if item not in self._total[key]:
                    self._total[key].append(item)
        return result

    def _wait(self, result: Result, arguments: Result, call: Callable[[], Result]) -> Result:
        """Call again, through lost connections, for as long as the module asks and its deadline allows."""
        started = time.monotonic()
        last = ""
        while again := result.pop("_pinion_again", None):
            arguments["_pinion_state"] = again.get("state")
            if time.monotonic() - started > again["seconds"]:
                seen = last or result.get("msg") or "the host still answers as before"
                raise RunError(f"waited {again['seconds']:g} seconds for {again['waiting_for']}; last saw: {seen}")
            try:
                self._drop_connection()
                time.sleep(RETRY_SECONDS)
                result, last = call(), ""
            except (AnsibleError, RunError) as error:
                result, last = {"_pinion_again": again}, str(error)
        return result

    def _drop_connection(self) -> None:
        if self._connection.transport == "local":
            return
        if self._connection.transport == "ssh":
            extra = self._connection.get_option("ssh_extra_args") or ""
            if KEEPALIVE not in extra:
                self._connection.set_option("ssh_extra_args", f"{extra} {KEEPALIVE}")
        self._connection.reset()

    def _shell(self, script: str, data: bytes) -> Output:
        """Run a script on the host, through become, with data on its standard input."""
        if self._connection.transport == "local":
            # Otherwise a become password turns standard input into a terminal, and the data is lost.
            self._connection.set_option("pipelining", True)
        # From -vvv on, the ssh plugin prints what a command wrote, which includes the records.
        play_context = self._connection._play_context
        no_log = play_context.no_log
        hide = not no_log and max(display.verbosity, getattr(constants, "LOG_VERBOSITY", None) or 0) >= 3
        play_context.no_log = no_log or hide
        try:
            done = self._low_level_execute_command(f"sh -c {shlex.quote(script)}", in_data=data)
        except AnsibleConnectionFailure:
            if hide:
                # The reason was hidden too. A command with nothing to hide brings it out.
                play_context.no_log = no_log
                self._low_level_execute_command("true", sudoable=False)
            raise
        finally:
            play_context.no_log = no_log
        return Output(done["rc"], done["stdout"], done["stderr"])


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return str(os.getuid())
