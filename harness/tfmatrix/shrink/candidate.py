"""A configuration on its way down: a case's folder, held in memory."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tfmatrix.hcl.edits import Edit, edited_files
from tfmatrix.hcl.file_kinds import is_hcl, is_json, is_test, is_test_or_mock, is_variable_file
from tfmatrix.hcl.modules import Module, calls_in_test
from tfmatrix.hcl.syntax import HclFile
from tfmatrix.model.tree import Entry, Tree, digest, folder_of, joined

SETTINGS = "case.yaml"  # it holds JSON until it is published


def holds_json(path: str) -> bool:
    return path == SETTINGS or is_json(path)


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
        """A copy of its settings, which the caller may change."""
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
        found: dict[str, list[str]] = {}
        waiting = list(self.roots)
        for folder in waiting:
            module = Module.in_tree(self.tree, folder)
            if folder in found or not module.files:
                continue
            found[folder] = own = sorted(module.files)
            if folder in self.roots:
                places = (folder, joined(folder, "tests"))
                near = [path for path in sorted(self.files) if folder_of(path) in places]
                own += filter(is_test_or_mock, near)
                own += [path for path in near if is_variable_file(path) and folder_of(path) == folder]
            calls = [*module.merged("module").values()]
            calls += [call for path in filter(is_test, own) for call in calls_in_test(path, self.files[path])]
            waiting += filter(None, map(module.called_folder, calls))
        return found

    @cached_property
    def lines(self) -> int:
        """The lines of the files that an engine reads. A gap that cutting left counts as one."""
        texts = (self.files[path] for paths in self.modules.values() for path in paths)
        return sum(len(re.sub(rb"\n\s*\n", b"\n\n", text).splitlines()) for text in texts)

    def hcl_files(self) -> list[HclFile]:
        return [HclFile(path, data) for path, data in sorted(self.files.items()) if is_hcl(path)]

    def with_files(self, changes: Mapping[str, bytes | None]) -> "Candidate":
        """The candidate with other files. None removes one."""
        return Candidate({path: data for path, data in {**self.files, **changes}.items() if data is not None})

    def edited(self, edits: Iterable[Edit]) -> "Candidate":
        return self.with_files(edited_files(self.files, edits))
