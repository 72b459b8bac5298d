"""A configuration on its way down: a case's folder, held in memory."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tfmatrix.model.tree import Entry, Tree, digest, joined

SETTINGS = "case.yaml"  # it holds JSON until it is published
LOCAL_SOURCE = re.compile(rb'(\bsource"?\s*[=:]\s*")(\.\.?(?:/[^"]*)?)(?=")')
_CONFIG = re.compile(r"\.(tf|tofu)(\.json)?$")
_TEST = re.compile(r"\.(tf|tofu)(test|mock)\.(hcl|json)$")
_VALUES = re.compile(r"\.tfvars(\.json)?$")


class Edit(NamedTuple):
    """New text for a stretch of one file."""

    path: str
    start: int
    end: int
    text: bytes = b""


def is_config(path: str) -> bool:
    return bool(_CONFIG.search(path))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_values(path: str) -> bool:
    return bool(_VALUES.search(path))


def is_json(path: str) -> bool:
    return path == SETTINGS or path.endswith((".json", ".tfstate"))


def is_hcl(path: str) -> bool:
    return not is_json(path) and (is_config(path) or is_test(path) or is_values(path))


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def json_bytes(data: Any) -> bytes:
    return json.dumps(data, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"


def folder_settings(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """The parts of a case's settings that may name a configuration's folder."""
    parts = [*reversed(settings.get("steps", ())), settings.get("prior"), settings.get("inputs_from")]
    return [settings, *(part for part in parts if isinstance(part, dict))]


@dataclass(frozen=True)
class Candidate:
    """Files by path. Each change gives a new candidate."""

    files: Mapping[str, bytes]

    @cached_property
    def tree(self) -> Tree:
        return {
            path: Entry(data, "program" if data.startswith(b"#!") else "file")
            for path, data in self.files.items()
        }

    @cached_property
    def digest(self) -> str:
        return digest(self.tree)

    def settings(self) -> dict[str, Any]:
        """A copy, which the caller may change."""
        return dict(json.loads(self.files[SETTINGS]))

    @cached_property
    def roots(self) -> list[str]:
        """The folders that steps run in, the main one first."""
        settings, *others = folder_settings(self.settings())
        steps = settings.get("steps", ())
        all_named = steps and all(isinstance(step, dict) and "dir" in step for step in steps)
        own = [] if all_named else [settings.get("dir", ".")]
        return list(dict.fromkeys([*own, *(part["dir"] for part in others if "dir" in part)]))

    @cached_property
    def modules(self) -> dict[str, list[str]]:
        """The roots and all that they call, each with the files that an engine reads there."""
        by_folder: dict[str, list[str]] = {}
        for path in sorted(self.files):
            by_folder.setdefault(folder_of(path), []).append(path)
        found: dict[str, list[str]] = {}
        waiting = list(self.roots)
        for folder in waiting:
            own = list(filter(is_config, by_folder.get(folder, ())))
            if own and folder in self.roots:
                own += filter(is_test, [*by_folder[folder], *by_folder.get(joined(folder, "tests"), ())])
                own += filter(is_values, by_folder[folder])
            if own and folder not in found:
                found[folder] = own
                sources = (m[2] for path in own for m in LOCAL_SOURCE.finditer(self.files[path]))
                waiting += [joined(folder, source.decode(errors="replace")) for source in sources]
        return found

    @cached_property
    def lines(self) -> int:
        """Of the files that an engine reads as configuration. A gap that cutting left counts as one."""
        texts = (self.files[path] for paths in self.modules.values() for path in paths)
        return sum(len(re.sub(rb"\n\s*\n", b"\n\n", text).splitlines()) for text in texts)

    def hcl_files(self) -> Iterator[tuple[str, bytes]]:
        return ((path, data) for path, data in sorted(self.files.items()) if is_hcl(path))

    def with_files(self, changes: Mapping[str, bytes | None]) -> "Candidate":
        """None removes a file."""
        return Candidate({path: data for path, data in {**self.files, **changes}.items() if data is not None})

    def edited(self, edits: Iterable[Edit]) -> "Candidate":
        """An edit that overlaps one before it is left out."""
        by_path: dict[str, list[Edit]] = {}
        for edit in edits:
            by_path.setdefault(edit.path, []).append(edit)
        return self.with_files({path: _spliced(self.files[path], own) for path, own in by_path.items()})


def _spliced(source: bytes, edits: list[Edit]) -> bytes:
    taken, chosen = bytearray(len(source)), []
    for edit in edits:
        if 1 not in taken[edit.start : edit.end]:
            taken[edit.start : edit.end] = b"\1" * (edit.end - edit.start)
            chosen.append(edit)
    parts, at = [], 0
    for edit in sorted(chosen):
        parts += [source[at : edit.start], edit.text]
        at = max(at, edit.end)
    return b"".join([*parts, source[at:]])
