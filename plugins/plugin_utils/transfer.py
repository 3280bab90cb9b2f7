# SPDX-License-Identifier: GPL-3.0-or-later
"""Carries a large file between a host and the controller, through the task's own connection and become.

Ansible holds a command's input and output in memory, so the file goes in pieces. Its own put_file and fetch_file
bypass become, and would need a copy that the login user can read. The modules check the content at the far end.
"""

from __future__ import annotations

import base64
import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path

from .runners import Output, RunError

# Ansible makes several copies of a command's output, and none of its input.
FETCH_PIECE = 4 << 20
SEND_PIECE = 16 << 20
MARK = "pinion-piece:"

# Each script names its piece's place, so it does no harm when ssh repeats it.
FETCH = "cat >/dev/null; printf {mark}; dd if={path} bs={size} skip={index} count=1 | base64 -w0; echo"
SEND = "umask 077; {{ mkdir -p {folder} && dd of={path} bs={size} seek={index}; }} || {{ cat >/dev/null; exit 1; }}"


def fetch(shell: Callable[[str, bytes], Output], folder: Path, name: str, path: str, size: int) -> None:
    """Copy the host's file at path to the run's private folder."""
    local = _local(folder, name)
    try:
        local.unlink(missing_ok=True)
        with open(os.open(local, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            for index, offset in enumerate(range(0, size, FETCH_PIECE)):
                script = FETCH.format(mark=MARK, path=shlex.quote(path), size=FETCH_PIECE, index=index)
                output = shell(script, b"\n")
                piece = base64.b64decode(output.stdout.partition(MARK)[2].partition("\n")[0])
                if len(piece) != min(FETCH_PIECE, size - offset):
                    raise output.failure(f"cannot read {path} from byte {offset}")
                file.write(piece)
    except (OSError, ValueError) as error:
        raise RunError(f"cannot copy {path} to {folder} on the controller: {error}") from error


def send(shell: Callable[[str, bytes], Output], folder: Path, name: str, path: str) -> None:
    """Copy a file of the run's private folder to path on the host, for root alone."""
    quoted = {"folder": shlex.quote(os.path.dirname(path)), "path": shlex.quote(path)}
    try:
        with open(_local(folder, name), "rb") as file:
            for index, piece in enumerate(iter(lambda: file.read(SEND_PIECE), b"")):
                output = shell(SEND.format(size=SEND_PIECE, index=index, **quoted), piece)
                if output.status != 0:
                    raise output.failure(f"cannot write {path}")
    except OSError as error:
        raise RunError(f"cannot read the {name} on the controller: {error}") from error


def _local(folder: Path, name: str) -> Path:
    # The name comes from the host, which has no say over the controller's other files.
    if not re.fullmatch(r"[a-z]+", name):
        raise RunError(f"{name!r} is no name for a file of the run")
    return folder / name
