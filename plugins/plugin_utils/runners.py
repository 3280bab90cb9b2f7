# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one call of a module, on the controller or from a host's cache of binaries."""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from . import binaries
from .records import Records, encoded

# Every script prints this mark and the machine's architecture.
MACHINE = "pinion-machine"
# One that cannot run the module also prints this one.
MISS = "pinion-cache-miss"
# It prints this mark and a name for each cached binary that has the wrong checksum.
DAMAGED = "pinion-cache-damaged"

# The first line of standard input is the environment, which may hold a proxy's password and so
# stays off the command line. The rest is the module's arguments.
RUN = """\
IFS= read -r exports
miss() {{ echo {miss}; cat >/dev/null; exit 0; }}
set -- "$(uname -m)"; echo "{machine} $1"
case $1 in
{branches}
*) miss;; esac
nl=$(printf '\\n.'); nl=${{nl%.}}; eval "$exports"
exec "$1" {module} -"""
BRANCH = '{machines}) set -- {path}; [ -x "$1" ] || miss\n{checks};;'

VERIFY = '[ "$(sha256sum <{path})" = "{sha256}  -" ] || {{ echo {damaged} {name}; miss; }}'
# A module asks for a binary that it does not find.
VERIFY_SHIPPED = (
    '[ ! -e {path} ] || [ "$(sha256sum <{path})" = "{sha256}  -" ] || {{ echo {damaged} {name}; rm -f {path}; }}'
)

# Racing uploads each verify their own file and rename it. Other versions of the binary then go.
UPLOAD = """\
set -e
umask 022
{{ mkdir -p {cache} && cd {cache} && t=$(mktemp .upload.XXXXXX); }} || {{ cat >/dev/null; exit 1; }}
trap 'rm -f "$t"' EXIT
gzip -dc >"$t" || {{ cat >/dev/null; exit 1; }}
[ "$(sha256sum <"$t")" = "{sha256}  -" ] || {{ echo "the upload has the wrong checksum" >&2; exit 1; }}
chmod 755 "$t"
mv -f "$t" {name}-{sha256}
for old in {name}-*; do [ "$old" = {name}-{sha256} ] || rm -f "$old"; done
find . -name '.upload.*' -mmin +60 -exec rm -f {{}} + 2>/dev/null || true"""


_SPECS = json.loads((binaries.ROOT / "plugins/plugin_utils/modules.json").read_bytes())


class RunError(Exception):
    """A module could not be run, or gave no answer."""


class Output(NamedTuple):
    """What a command left."""

    status: int
    stdout: str
    stderr: str

    def answer(self) -> dict[str, Any] | None:
        """Return the module's JSON object, past any banner that a login printed."""
        for start in re.finditer(r"^\{", self.stdout, re.MULTILINE):
            try:
                value: dict[str, Any] = json.JSONDecoder().raw_decode(self.stdout, start.start())[0]
            except ValueError:
                continue
            if "changed" in value:
                return value
        return None

    def failure(self, what: str) -> RunError:
        """Describe a missing answer. Standard output is left out: half an answer can hold secrets."""
        hint = ""
        if re.search("must have a tty|must be run from a terminal", self.stderr):
            hint = " Pinion needs a become method that works without a terminal: sudo, without requiretty."
        elif "Permission denied" in self.stderr:
            hint = (
                " Connect as root or with become, and if the cache is on a noexec mount, set pinion_cache_dir"
                " to another directory."
            )
        return RunError(f"{what} (exit status {self.status}): {self.stderr.strip()[-2000:]}{hint}")


class Builds:
    """The binaries of one run. Each is checked against the sources once."""

    def __init__(self, records: Records, say: Callable[[str], None]) -> None:
        self._records = records
        self._say = say

    def get(self, name: str, target: str) -> binaries.Binary:
        """Return the binary, built if need be. A failed build is not tried again for each host."""

        def attempt() -> binaries.Binary | str:
            try:
                return binaries.ensure(name, target, self._sources(), self._say)
            except binaries.BuildError as error:
                return str(error)

        outcome = self._records.once(f"build/{target}/{name}", attempt)
        if isinstance(outcome, str):
            raise RunError(outcome)
        return outcome

    def ready(self, names: Sequence[str]) -> list[str]:
        """Return the architectures for which all of these binaries are built already."""

        def look() -> list[str]:
            sources = self._sources()
            known = sorted(set(binaries.ARCHITECTURES.values()))
            return [arch for arch in known if all(binaries.find(name, f"linux-{arch}", sources) for name in names)]

        return self._records.once(f"build/ready/{','.join(names)}", look)

    def _sources(self) -> str:
        return self._records.once("build/sources", binaries.fingerprint)

    def compressed(self, binary: binaries.Binary) -> bytes:
        """Return the binary gzipped, which is done once for all hosts."""
        path = self._records.folder / f"{binary['sha256']}.gz"
        self._records.once(f"build/gzip/{binary['sha256']}", lambda: path.write_bytes(binaries.compressed(binary)))
        return path.read_bytes()


def module_spec(name: str) -> Any:
    """Return a module's binary, the records that it reads, and the binaries that it ships."""
    return _SPECS[name]


def run_on_controller(
    builds: Builds, module: str, arguments: Mapping[str, Any], environment: Mapping[str, str]
) -> dict[str, Any]:
    """Run a module of the pinion command, as the user who runs Ansible."""
    done = subprocess.run(
        [builds.get("pinion", binaries.controller_platform())["path"], "module", module, "-"],
        input=encoded(arguments),
        env={**os.environ, **environment},
        capture_output=True,
        check=False,
    )
    output = Output(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))
    if (answer := output.answer()) is None:
        raise output.failure(f"module {module} gave no answer")
    return answer


class HostRunner:
    """Runs modules from one host's cache. With the cache warm, a call is one round trip."""

    def __init__(
        self,
        shell: Callable[[str, bytes], Output],
        watch: Callable[[], AbstractContextManager[Mapping[str, str]]],
        builds: Builds,
        known: Records,
        cache: str,
    ) -> None:
        self._shell = shell
        self._watch = watch
        self._builds = builds
        self._known = known
        self._cache = cache
        self.damaged: set[str] = set()

    def run(
        self, name: str, module: str, ships: Sequence[str], arguments: Mapping[str, Any], environment: Mapping[str, str]
    ) -> dict[str, Any]:
        """Run a module of the named binary, after uploading it if the cache lacks a good copy."""
        names = (name, *ships)
        # Hashing takes longer than most modules, so a run does it at each binary's first use and after a crash.
        verify = {each for each in names if not self._known.get(f"host/_verified/{each}")}
        uploaded = False
        while True:
            # Until the host has named its architecture, the script chooses among all that need no build.
            known = self._known.get("host/_architecture")
            offers = {
                arch: [self._builds.get(each, f"linux-{arch}") for each in names]
                for arch in ([known] if known else self._builds.ready(names))
            }
            shipped = {arch: {ship["name"]: self._path(ship) for ship in offer[1:]} for arch, offer in offers.items()}
            data = encoded({**arguments, "_pinion_binaries": shipped})
            script = self._script(offers, module, verify)
            # A watch spans one command, so that its own commands never meet another's become prompt.
            with self._watch() as watched:
                exports = _exports({**environment, **watched})
                output = self._shell(script, f"{exports}\n".encode(errors="surrogateescape") + data)
            self.damaged.update(re.findall(rf"^{DAMAGED} (\S+)", output.stdout, re.MULTILINE))
            if (answer := output.answer()) is not None:
                if verify:
                    self._learn(output)
                    for each in verify:
                        self._known.put(f"host/_verified/{each}", True)
                return answer
            if MISS not in output.stdout:
                if name in verify or self._intact(offers[known][0]):
                    raise output.failure(f"module {module} gave no answer")
                verify.add(name)
            elif uploaded:
                raise RunError(
                    f"{self._path(offers[known][0])} was uploaded but cannot be run. If {self._cache} is on a noexec "
                    "mount, set pinion_cache_dir to another directory."
                )
            else:
                self._learn(output)
                self.upload([name])
                uploaded = True

    def upload(self, names: Iterable[str]) -> None:
        """Put binaries in the cache. The host's architecture is known after any call."""
        for name in names:
            binary = self._builds.get(name, f"linux-{self._known.get('host/_architecture')}")
            script = UPLOAD.format(cache=shlex.quote(self._cache), name=name, sha256=binary["sha256"])
            output = self._shell(script, self._builds.compressed(binary))
            if output.status != 0:
                raise output.failure(f"cannot store {name} in {self._cache}")

    def _learn(self, output: Output) -> None:
        found = re.search(rf"{MACHINE} (\S+)", output.stdout)
        if not found:
            raise output.failure("cannot run a shell on the host")
        if found[1] not in binaries.ARCHITECTURES:
            raise RunError(f"the host's architecture is {found[1]}, and Pinion runs on x86_64 and aarch64")
        self._known.put("host/_architecture", binaries.ARCHITECTURES[found[1]])

    def _intact(self, binary: binaries.Binary) -> bool:
        return binary["sha256"] + "  -" in self._shell(f"read -r _; sha256sum <{self._quoted(binary)}", b"\n").stdout

    def _script(self, offers: Mapping[str, Sequence[binaries.Binary]], module: str, verify: set[str]) -> str:
        branches = []
        for architecture, (program, *shipped) in offers.items():
            checks = [(VERIFY, program), *((VERIFY_SHIPPED, ship) for ship in shipped if ship != program)]
            branches.append(
                BRANCH.format(
                    machines="|".join(name for name, arch in binaries.ARCHITECTURES.items() if arch == architecture),
                    path=self._quoted(program),
                    checks="\n".join(
                        check.format(path=self._quoted(each), sha256=each["sha256"], damaged=DAMAGED, name=each["name"])
                        for check, each in checks
                        if each["name"] in verify
                    ),
                )
            )
        return RUN.format(machine=MACHINE, miss=MISS, branches="\n".join(branches), module=module)

    def _path(self, binary: binaries.Binary) -> str:
        return f"{self._cache}/{binary['name']}-{binary['sha256']}"

    def _quoted(self, binary: binaries.Binary) -> str:
        return shlex.quote(self._path(binary))


def _exports(environment: Mapping[str, str]) -> str:
    """Write the environment as one line of shell, in which $nl stands for a newline."""
    words = (shlex.quote(f"{name}={value}").replace("\n", "'\"$nl\"'") for name, value in environment.items())
    return "; ".join(f"export {word}" for word in words)
