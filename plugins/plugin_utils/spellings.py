# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds how the inventory wrote the values that Ansible read as something else, such as 010 as 8.

Ansible keeps no trace of a number's or a boolean's text, so this reads the same sources again.
"""

from __future__ import annotations

import ast
import contextlib
import copy
import itertools
import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import yaml
from ansible import context
from ansible.errors import AnsibleError

Keys = tuple[str, ...]
# The keys above a scalar, its text, its value and its line.
Scalar = tuple[Keys, str, Any, int]

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CORE_TAG = "tag:yaml.org,2002:"
_RETYPED = {_CORE_TAG + kind for kind in ("int", "float", "bool", "timestamp")}
_NAME = re.compile(r"[A-Za-z_]\w*")
WHOLE_INVENTORY = ("hostvars", "vars", "groups")


class Spelling(NamedTuple):
    """One scalar as it was written and as it was read."""

    written: str
    read: str
    path: str
    line: int
    name: str
    vaulted: bool
    others: str = ""

    def at(self, keys: Keys, is_key: bool) -> dict[str, Any]:
        """Describe it to the module, as found under these keys of a variable."""
        return {**self._asdict(), "source": f"{self.path}:{self.line}{self.others}", "keys": keys, "is_key": is_key}


Origin = tuple[str, int]
# Takes a scalar's keys, whether it is itself a key, its spelling and its value.
Replace = Callable[[Keys, bool, Spelling, Any], Any]
# Takes a value with Jinja, and the variables to use in place of the host's.
Evaluate = Callable[[Any, dict[str, Any]], Any]


class Spellings:
    """Knows each retyped scalar of the inventory, by the keys above it and what it was read as."""

    def __init__(self, loader: Any, inventory_files: list[str | None], plain: Callable[[Any], Any]) -> None:
        self._loader = loader
        self._plain = plain
        self._known: dict[tuple[Keys, str], dict[str, list[Spelling]]] = {}
        self._respelled: set[tuple[Keys, str]] = set()
        self._files_seen = 0
        # A directory is listed as None, after its files.
        for path in filter(None, inventory_files):
            self._add_file(path)
        for text in context.CLIARGS.get("extra_vars") or ():
            if text.startswith(("{", "[")):
                self._add("-e", _yaml_scalars(text) or [])

    def catch_up(self) -> None:
        """Read the variable files that Ansible has loaded since the last call."""
        cache = self._loader._FILE_CACHE
        if len(cache) > self._files_seen:
            for path in list(itertools.islice(reversed(cache), len(cache) - self._files_seen)):
                self._add_file(path)
            self._files_seen = len(cache)

    def _add_file(self, path: str) -> None:
        # A source may also be a list of hosts, or a program.
        with contextlib.suppress(AnsibleError, OSError, UnicodeDecodeError):
            content, may_be_shown = self._loader._get_file_contents(path)
            text = bytes(content).decode("utf-8-sig")
            scalars = _yaml_scalars(text)
            self._add(path, list(_ini_scalars(text)) if scalars is None else scalars, vaulted=not may_be_shown)

    def _add(self, source: str, scalars: list[Scalar], vaulted: bool = False) -> None:
        for keys, written, value, line in scalars:
            found = Spelling(written, _text(self._plain(value)), source, line, keys[-1] if keys else "", vaulted)
            # An inventory or a playbook has its variables at any depth.
            for start in range(len(keys)):
                self._known.setdefault((keys[start:], found.read), {}).setdefault(source, []).append(found)
                if found.written != found.read:
                    self._respelled.add((keys[start:], found.read))

    def find(self, variable: str, value: Any, raw: Mapping[str, Any], evaluate: Evaluate) -> list[dict[str, Any]]:
        """List the places in a variable's value that would differ had every scalar kept its text."""
        if not self._respelled:
            return []
        places: list[dict[str, Any]] = []
        self._map(raw[variable], (variable,), lambda keys, is_key, one, _: places.append(one.at(keys[1:], is_key)))
        if named := set(words(raw[variable])):
            places += self._find_through_jinja(value, named, raw, lambda replaced: evaluate(raw[variable], replaced))
        return [place for index, place in enumerate(places) if place not in places[:index]]

    def _find_through_jinja(
        self, value: Any, named: set[str], raw: Mapping[str, Any], evaluate: Callable[[dict[str, Any]], Any]
    ) -> Iterator[dict[str, Any]]:
        used: dict[Keys, list[Spelling]] = {}

        def outcome(suspect: Keys, spell: Callable[[Spelling, Any], str]) -> Any:
            def replace(keys: Keys, _: bool, one: Spelling, scalar: Any) -> Any:
                if not suspect:
                    used.setdefault(keys, []).append(one)
                return spell(one, scalar) if keys == suspect else scalar

            replaced = self._replaced(named, raw, replace)
            return self._plain(evaluate(replaced)) if suspect or "hostvars" in replaced else value

        # The first round replaces nothing. It learns which scalars the Jinja can reach.
        with contextlib.suppress(Exception):
            outcome((), lambda one, _: one.written)
        for suspect, spellings in used.items():
            # Jinja that calculates with a number may raise anything when it is given text.
            with contextlib.suppress(Exception):
                if (as_written := outcome(suspect, lambda one, _: one.written)) != value:
                    as_read = outcome(suspect, lambda _, scalar: str(scalar))
                    yield from _differences(value, as_read, as_written, (), spellings)

    def _replaced(self, named: set[str], raw: Mapping[str, Any], replace: Replace) -> dict[str, Any]:
        """Return the variables that Jinja with these words may use, directly or not, with their scalars replaced."""
        names = sorted(word for word in named if word in raw)
        for name in names:
            if name not in WHOLE_INVENTORY:
                named = named | set(words(raw[name]))
                names.extend(sorted(word for word in named if word in raw and word not in names))
        replaced = {name: self._map(raw[name], (name,), replace) for name in names if name not in WHOLE_INVENTORY}
        if "hostvars" in names:

            def raw_get(host: str) -> Any:
                other = raw["hostvars"].raw_get(host)
                return other | self._replaced(named, other, replace) if isinstance(other, dict) else other

            replaced["hostvars"] = copy.copy(raw["hostvars"])
            replaced["hostvars"].raw_get = raw_get
        return replaced

    def _map(self, value: Any, keys: Keys, replace: Replace, near: Origin | None = None, is_key: bool = False) -> Any:
        """Copy a value, with what replace returns for each respelled scalar."""
        near = _origin(value) or near
        if isinstance(value, Mapping):
            return {
                self._map(key, keys, replace, near, is_key=True): self._map(
                    item, (*keys, _text(self._plain(key))), replace, _origin(key) or near
                )
                for key, item in value.items()
            }
        if isinstance(value, (list, tuple)):
            return [self._map(item, keys, replace, near) for item in value]
        # Vaulted text must not be opened only to be passed over.
        retyped = isinstance(value, (int, float)) or hasattr(type(value), "isoformat")
        if retyped and (found := self._spelling(keys, _text(self._plain(value)), near)):
            return replace(keys, is_key, found, value)
        return value

    def _spelling(self, keys: Keys, read: str, near: Origin | None) -> Spelling | None:
        """Return how a scalar was respelled, if it was. The same keys and value may stand in several places."""
        if (keys, read) not in self._respelled:
            return None
        files = self._known[keys, read]
        candidates = [one for one in files.get(near[0], []) if one.line >= near[1]] if near else []
        candidates = [one for one in candidates if one.line == candidates[0].line]
        respelled = [one for one in candidates or itertools.chain(*files.values()) if one.written != one.read]
        if not respelled:
            return None
        # Without an origin, it may be any of them.
        others = [f" or {one.path}:{one.line}" for one in respelled[1:3] if not candidates]
        return respelled[0]._replace(others="".join(others), vaulted=any(one.vaulted for one in respelled))


def _origin(value: Any) -> Origin | None:
    """Return the file and line that Ansible has noted on a value, if any. It notes none on a boolean."""
    if position := getattr(value, "ansible_pos", None):  # Before ansible-core 2.19.
        return position[0], position[1]
    for tag in getattr(value, "_ansible_tags_mapping", {}).values():
        if path := getattr(tag, "path", None):
            return path, tag.line_num or 0
    return None


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def words(value: Any) -> Iterator[str]:
    """Yield all that may be a name in a value's Jinja."""
    if isinstance(value, str) and "{" in value:
        yield from _NAME.findall(value)
    elif isinstance(value, (Mapping, list, tuple)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from words(item)


def _differences(
    value: Any, as_read: Any, as_written: Any, keys: Keys, used: list[Spelling], is_key: bool = False
) -> Iterator[dict[str, Any]]:
    """Compare a value with what it would be had a scalar been text: the text that was read, and the one written."""
    versions = (value, as_read, as_written)
    if all(isinstance(version, dict) for version in versions):
        for names in zip(*versions, strict=False):
            items = [version[name] for version, name in zip(versions, names, strict=True)]
            yield from _differences(names[0], names[1], names[2], keys, used, is_key=True)
            yield from _differences(items[0], items[1], items[2], (*keys, names[0]), used)
    elif all(isinstance(version, list) for version in versions):
        for item, item_as_read, item_as_written in zip(*versions, strict=False):
            yield from _differences(item, item_as_read, item_as_written, keys, used)
    # Where the first two differ, the Jinja decides or calculates by the scalar, and has no use for its text.
    elif (text := _text(value)).lower() == _text(as_read).lower() and text != _text(as_written):
        one = next((one for one in used if one.written in _text(as_written)), used[0])
        # Nor has it where it compares a boolean's text, as in "flag | lower == 'true'".
        if one.read not in ("true", "false") or (one.read in text.lower() and not isinstance(as_written, bool)):
            yield one.at(keys, is_key)


def _yaml_scalars(text: str) -> list[Scalar] | None:
    """Return None for text that is not a YAML or JSON map or list."""
    loader = _Loader(text.encode(errors="replace"))

    def walk(node: Any, keys: Keys, above: frozenset[int]) -> Iterator[Scalar]:
        if id(node) in above:
            return
        above |= {id(node)}
        if isinstance(node, yaml.MappingNode):
            for key, item in node.value:
                yield from walk(key, keys, above)
                name = _text(loader.construct_object(key)) if key.tag in _RETYPED else str(key.value)
                yield from walk(item, keys if key.tag == _CORE_TAG + "merge" else (*keys, name), above)
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                yield from walk(item, keys, above)
        elif node.tag in _RETYPED:
            yield keys, node.value, loader.construct_object(node), node.start_mark.line + 1
        elif not node.style and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?[eE][-+]?\d+", node.value):
            # Ansible tries JSON first, where 1e3 is a number.
            yield keys, node.value, json.loads(node.value), node.start_mark.line + 1

    try:
        root = loader.get_single_node()
        return list(walk(root, (), frozenset())) if isinstance(root, yaml.CollectionNode) else None
    except (yaml.YAMLError, ValueError):
        return None


def _ini_scalars(text: str) -> Iterator[Scalar]:
    in_vars = False
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith("["):
            in_vars = ":vars]" in line
        if line.startswith(("[", "#", ";")):
            continue
        with contextlib.suppress(ValueError):
            for word in [line] if in_vars else shlex.split(line, comments=True)[1:]:
                name, _, value = (part.strip() for part in word.partition("="))
                # Ansible keeps the text of whatever is not a Python literal.
                with contextlib.suppress(ValueError, SyntaxError, TypeError):
                    yield from _python_scalars(value, ast.parse(value, mode="eval").body, (name,), number)


def _python_scalars(text: str, node: Any, keys: Keys, line: int) -> Iterator[Scalar]:
    if isinstance(node, ast.Dict):
        for key, item in zip(filter(None, node.keys), node.values, strict=True):
            yield from _python_scalars(text, key, keys, line)
            yield from _python_scalars(text, item, (*keys, _text(ast.literal_eval(key))), line)
    elif isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        for item in node.elts:
            yield from _python_scalars(text, item, keys, line)
    elif isinstance(value := ast.literal_eval(node), (int, float)):
        yield keys, ast.get_source_segment(text, node) or "", value, line
