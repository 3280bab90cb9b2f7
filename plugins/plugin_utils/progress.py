# SPDX-License-Identifier: GPL-3.0-or-later
"""Says which host is doing what, and what a module there is waiting for, while a task lasts."""

from __future__ import annotations

import contextvars
import fcntl
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ansible.errors import AnsibleError

# By then a become prompt of the module's own command has been answered, so a second command does not disturb it.
EVERY_SECONDS = 15
# The longest that a run goes with no line. A task says nothing in its first FIRST_SECONDS.
QUIET_SECONDS = 10
FIRST_SECONDS = 8


@contextmanager
def _repeating(seconds: float, work: Callable[[], None]) -> Iterator[None]:
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            work()

    thread = threading.Thread(target=contextvars.copy_context().run, args=(repeat,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


class Voice:
    """One worker's share of the commentary. Files in the folder keep the workers of a fleet from all speaking."""

    def __init__(self, folder: Path, host: str, show: Callable[[str], None]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._host = host
        self._show = show

    def say(self, line: str) -> None:
        """Show a line of this host's."""
        (self._folder / "spoke").touch()
        self._show(f"{self._host}: {line}")

    @contextmanager
    def working(self, task: str, key: str, hosts: int) -> Iterator[None]:
        """Break each long silence while a task lasts, which the key names, and which so many hosts take."""
        started, spoke, done = time.monotonic(), self._folder / "spoke", self._folder / key

        def speak() -> None:
            if (seconds := time.monotonic() - started) < FIRST_SECONDS:
                return
            with open(self._folder / "turn", "w", encoding="utf-8") as turn:
                fcntl.flock(turn, fcntl.LOCK_EX)
                if not spoke.exists() or time.time() - spoke.stat().st_mtime >= QUIET_SECONDS:
                    count = f"; {done.stat().st_size if done.exists() else 0}/{hosts} done" if hosts > 1 else ""
                    self.say(f"{task} ({seconds:.0f}s{count})")

        with _repeating(1, speak):
            yield
        with open(done, "ab") as tally:
            tally.write(b".")


@contextmanager
def showing_waits(run: Callable[[str], str], say: Callable[[str], None]) -> Iterator[dict[str, str]]:
    """Yield the environment that makes a module keep a file of its waits, and read that file now and then."""
    path = f"/run/pinion-progress-{uuid.uuid4().hex}"

    def follow() -> None:
        with suppress(AnsibleError):  # The module's own command reports a lost connection.
            for line in run(f"sh -c 'cat {path} 2>/dev/null; true'").splitlines():
                if line.startswith("waiting for "):
                    say(line)

    with _repeating(EVERY_SECONDS, follow):
        yield {"PINION_PROGRESS_FILE": path}
