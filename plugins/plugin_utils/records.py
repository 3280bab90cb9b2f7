# SPDX-License-Identifier: GPL-3.0-or-later
"""What one run remembers between tasks.

Ansible forks a worker for each task, so memory is lost. The files here live in Ansible's private
temporary directory, which it removes at exit. Settings and secrets pass through them from module to
module without becoming variables.
"""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote

from ansible import constants

T = TypeVar("T")
# What the action plugin learns of builds and hosts holds for the whole command. The modules' records end with a run.
FOLDER = Path(constants.DEFAULT_LOCAL_TMP, "pinion")
MODULE_RECORDS = FOLDER / "records"


class Records:
    """JSON values under the keys run/NAME, host/NAME and all/NAME."""

    def __init__(self, folder: Path, host: str) -> None:
        self.folder = folder
        self._host = host

    def read(self, keys: Iterable[str], hosts: Iterable[str] | None) -> dict[str, Any]:
        """Return the records that exist. all/NAME maps each of hosts, or else every host, to its host/NAME."""
        found = {}
        for key in keys:
            kind, name = key.split("/", 1)
            if kind != "all":
                if (value := self.get(key)) is not None:
                    found[key] = value
            elif (folder := self._path(f"host/{name}").parent).is_dir():
                files = folder.glob("*.json") if hosts is None else (folder / _file(host) for host in hosts)
                found[key] = {unquote(file.stem): json.loads(file.read_bytes()) for file in files if file.exists()}
        return found

    def save(self, records: Mapping[str, Any]) -> None:
        """Store records. all/NAME sets host/NAME for each host that it names."""
        for key, value in records.items():
            kind, name = key.split("/", 1)
            if kind == "all":
                for host, item in value.items():
                    Records(self.folder, host).put(f"host/{name}", item)
            else:
                self.put(key, value)

    def get(self, key: str) -> Any:
        """Return one record, or None."""
        try:
            return json.loads(self._path(key).read_bytes())
        except FileNotFoundError:
            return None

    def put(self, key: str, value: Any) -> None:
        """Replace one record atomically."""
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{os.getpid()}.partial")
        partial.write_text(json.dumps(value))
        partial.replace(path)

    def once(self, key: str, compute: Callable[[], T]) -> T:
        """Return the record, which only the first worker to ask computes."""
        if (value := self.get(key)) is None:
            path = self._path(key)
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path.with_suffix(".lock"), "w", encoding="utf-8") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if (value := self.get(key)) is None:
                    value = compute()
                    self.put(key, value)
        return cast(T, value)

    def _path(self, key: str) -> Path:
        kind, name = key.split("/", 1)
        if kind == "host":
            return self.folder / kind / quote(name, safe="") / _file(self._host)
        return self.folder / kind / _file(name)


def _file(name: str) -> str:
    return f"{quote(name, safe='')}.json"


def run_record(name: str) -> Any:
    """Return the record run/NAME that a module has written, or None."""
    return Records(MODULE_RECORDS, "").get(f"run/{name}")
