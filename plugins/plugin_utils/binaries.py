# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the Go binaries that match the collection's sources, and builds those that are missing.

Run as a script, it builds ahead of time: binaries.py OS-ARCH/NAME...
"""

from __future__ import annotations

import contextlib
import fcntl
import gzip
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypedDict

ROOT = Path(__file__).resolve().parents[2]
SOURCE_DIRS = ("cmd", "pkg")
ARCHITECTURES = {"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64"}
BUILD_FLAGS = ("-trimpath", "-buildvcs=false", "-ldflags=-s -w")


class BuildError(Exception):
    """A binary is missing or stale, and cannot be built."""


class Binary(TypedDict):
    """A built program on the controller."""

    name: str
    path: str
    sha256: str


def controller_platform() -> str:
    """Return this machine's OS-ARCH, in Go's words."""
    machine = platform.machine()
    return f"{platform.system().lower()}-{ARCHITECTURES.get(machine, machine)}"


def _source_files() -> Iterator[Path]:
    yield ROOT / "go.mod"
    yield ROOT / "go.sum"
    for top in SOURCE_DIRS:
        for folder, folders, files in os.walk(ROOT / top):
            folders[:] = sorted(name for name in folders if name != "testdata" and name[0] != ".")
            for name in sorted(files):
                if name[0] != "." and not name.endswith("_test.go"):
                    yield Path(folder, name)


def fingerprint() -> str:
    """Hash everything that goes into a binary. Times would not survive a checkout or a tarball."""
    digest = hashlib.sha256()
    for path in _source_files():
        content = path.read_bytes()
        digest.update(f"{path.relative_to(ROOT)}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()


def _stores() -> list[Path]:
    """Return where binaries may be: in the collection or, if that is read-only, the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return [ROOT / "plugins" / "bin", cache / "pinion" / "bin"]


def _stamp(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def find(name: str, target: str, sources: str) -> Binary | None:
    """Return the binary for the target OS-ARCH, if one was built from these sources."""
    for store in _stores():
        path = store / target / name
        try:
            stamp = json.loads(_stamp(path).read_bytes())
            if stamp["sources"] == sources and stamp["size"] == path.stat().st_size:
                return Binary(name=name, path=str(path), sha256=stamp["sha256"])
        except (OSError, ValueError, KeyError):
            continue
    return None


def ensure(name: str, target: str, sources: str, say: Callable[[str], None]) -> Binary:
    """Return an up-to-date binary, building it first if need be. sources is the fingerprint."""
    if found := find(name, target, sources):
        return found
    go = shutil.which("go") or shutil.which("go", path="/usr/local/go/bin")
    if not go:
        raise BuildError(
            f"{name} for {target} is missing or older than the sources in {ROOT}, and Go is not installed. "
            "Install Go (https://go.dev/dl/) and run again, or install the collection tarball "
            "from `make dist`, which has the binaries."
        )
    own, users = _stores()
    folder = (own if os.access(own if own.exists() else own.parent, os.W_OK) else users) / target
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w", encoding="utf-8") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if found := find(name, target, sources):
            return found
        say(f"Building {name} for {target}. This happens once for each version, and can take minutes.")
        return _build(go, folder / name, target, sources)


def _build(go: str, path: Path, target: str, sources: str) -> Binary:
    system, architecture = target.split("-")
    # The stamp goes first and comes back last, so an interrupted build is never trusted.
    _stamp(path).unlink(missing_ok=True)
    path.unlink(missing_ok=True)
    done = subprocess.run(
        [go, "build", *BUILD_FLAGS, "-o", str(path), f"./cmd/{path.name}"],
        cwd=ROOT,
        env={**os.environ, "CGO_ENABLED": "0", "GOOS": system, "GOARCH": architecture, "GOWORK": "off"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise BuildError(f"go build of {path.name} for {target} in {ROOT} failed:\n{done.stderr[-4000:].strip()}")
    content = path.read_bytes()
    sha256 = hashlib.sha256(content).hexdigest()
    _stamp(path).write_text(json.dumps({"sources": sources, "sha256": sha256, "size": len(content)}) + "\n")
    return Binary(name=path.name, path=str(path), sha256=sha256)


def compressed(binary: Binary) -> bytes:
    """Return the binary gzipped. The user's cache keeps a copy, behind a seal that a stale or damaged one fails."""
    path = Path(binary["path"])
    kept = _stores()[1] / path.parent.name / f"{path.name}.upload"

    def sealed(data: bytes) -> bytes:
        return hashlib.sha256(binary["sha256"].encode() + data).digest() + data

    with contextlib.suppress(OSError):
        content = kept.read_bytes()
        if content == sealed(data := content[hashlib.sha256().digest_size :]):
            return data
    data = gzip.compress(path.read_bytes(), compresslevel=3)
    with contextlib.suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(sealed(data))
    return data


def main(wanted: list[str]) -> None:
    """Build each OS-ARCH/NAME."""
    try:
        for item in wanted:
            target, name = item.split("/")
            ensure(name, target, fingerprint(), lambda line: print(line, flush=True))
    except BuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1:])
