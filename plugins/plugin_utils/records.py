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

    def read(self, keys: Iterable[str], hosts: Iterable[str] | None) -> bytes:
        """Return the records that exist as one JSON object, without parsing them.

        all/NAME maps each of hosts, or else every host, to its host/NAME.
        """
        found = {}
        for key in keys:
            kind, name = key.split("/", 1)
            if kind != "all":
                found[key] = _content(self._path(key))
            elif (folder := self._path(f"host/{name}").parent).is_dir():
                files = os.listdir(folder) if hosts is None else map(_file, hosts)
                found[key] = joined(
                    {unquote(file[:-5]): _content(f"{folder}/{file}") for file in files if file.endswith(".json")}
                )
        return joined(found)

    def save(self, records: Mapping[str, Any]) -> None:
        """Store records. all/NAME sets host/NAME for each host that it names."""
        for key, value in records.items():
            kind, name = key.split("/", 1)
            if kind == "all":
                folder = self._path(f"host/{name}").parent
                folder.mkdir(parents=True, exist_ok=True)
                for host, item in value.items():
                    _replace(str(folder), _file(host), item)
            else:
                self.put(key, value)

    def get(self, key: str) -> Any:
        """Return one record, or None."""
        return json.loads(_content(self._path(key)) or b"null")

    def put(self, key: str, value: Any) -> None:
        """Replace one record atomically."""
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        _replace(str(path.parent), path.name, value)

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


def _content(path: Path | str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def _replace(folder: str, name: str, value: Any) -> None:
    partial = f"{folder}/{os.getpid()}.partial"
    with open(partial, "wb") as file:
        file.write(json.dumps(value, separators=(",", ":")).encode())
    os.replace(partial, f"{folder}/{name}")


def joined(members: Mapping[str, bytes]) -> bytes:
    """Make a JSON object of the members that have any text."""
    return b"{%s}" % b",".join(b"%s:%s" % (json.dumps(key).encode(), text) for key, text in members.items() if text)


def encoded(arguments: Mapping[str, Any]) -> bytes:
    """Make a JSON object of a module's arguments, of which those that are bytes are JSON already."""
    return joined({key: v if isinstance(v, bytes) else json.dumps(v).encode() for key, v in arguments.items()})


def run_record(name: str) -> Any:
    """Return the record run/NAME that a module has written, or None."""
    return Records(MODULE_RECORDS, "").get(f"run/{name}")
