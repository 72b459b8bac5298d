"""Values that a repository keeps for a folder's variables: in examples, variable files and tests."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfmatrix.check.addresses import module_at, own_calls
from tfmatrix.check.discovery import examples_near
from tfmatrix.check.folders import Folder
from tfmatrix.check.inputs.variables import variables_of
from tfmatrix.hcl.blocks import read_hcl
from tfmatrix.hcl.constants import UNREAD, constant, file_values
from tfmatrix.hcl.modules import Module
from tfmatrix.matrix.input_flags import read_file
from tfmatrix.workspace.root import checkout_of

LOADED_BY_ENGINE = re.compile(r"(terraform|.*\.auto)\.tfvars(\.json)?")
_VARIABLE_FILE = re.compile(r".*\.tfvars(\.json)?")
_SAMPLE_FILE = re.compile(r".*\.tfvars\.(example|sample|dist|template)|(example|sample)s?\.tfvars")
_MOST_HOPS = 8


@dataclass(frozen=True)
class Found:
    """Values by variable, and the file that holds them. Parts of them may be `UNREAD`."""

    file: Path
    values: dict[str, Any]


def committed(folder: Path) -> set[str] | None:
    """The names of the files that git tracks there; None if git cannot say."""
    if not checkout_of(folder):
        return None
    try:
        asked = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--", "*.tfvars*"]
        listed = subprocess.run(asked, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    return set(os.fsdecode(listed).split("\0"))


def own_files(path: Path, *, is_example: bool) -> list[Found]:
    """An example's variable files, and a module's samples. Any other may hold someone's real values."""
    files = [file for file in sorted(path.glob("*.tfvars*")) if file.is_file() and not file.is_symlink()]
    tracked = committed(path) if files else None
    if tracked is None:
        files = [file for file in files if not LOADED_BY_ENGINE.fullmatch(file.name)]
    else:
        files = [file for file in files if file.name in tracked]
    chosen = [file for file in files if is_example and _VARIABLE_FILE.fullmatch(file.name)]
    chosen += [file for file in files if _SAMPLE_FILE.fullmatch(file.name) and file not in chosen]
    return [Found(file, file_values(file.name, read_file(file))) for file in chosen]


def in_tests(folder: Folder) -> Iterator[Found]:
    """A run that is meant to fail, or that runs another module, has no values for this one."""
    for file in folder.test_files:
        source = read_file(file)
        top = read_hcl(source)
        runs = [
            run
            for run in top.blocks
            if run.kind == "run"
            and "expect_failures" not in run.attributes
            and all(inner.kind != "module" for inner in run.blocks)
        ]
        for block in (block for holder in (top, *runs) for block in holder.blocks):
            if block.kind == "variables":
                yield Found(file, {name: constant(source, value) for name, value in block.attributes.items()})


def in_examples(folder: Folder, address: str | None) -> Iterator[Found]:
    """The arguments with which each example calls the folder."""
    for path in examples_near(folder.path):
        module, own = module_at(path), own_calls(path, address)
        for file, call in module.blocks("module"):
            called = call.literal("source") or ""
            if called.isprintable() and own.get(called, path / called).resolve() == folder.path:
                source, scope = module.files[file], _Scope(module, own_files(path, is_example=True))
                values = {name: constant(source, v, scope.look_up) for name, v in call.attributes.items()}
                yield Found(path / file, values)


class _Scope:
    """The variables and locals of one example."""

    def __init__(self, module: Module, files: Sequence[Found]) -> None:
        self._variables = {name: v.default for name, v in variables_of(module).items() if not v.required}
        for found in reversed(files):
            self._variables |= found.values
        self._locals = {
            name: (module.files[file], value)
            for file, block in module.blocks("locals")
            for name, value in block.attributes.items()
        }

    def look_up(self, reference: str, hops: int = 0) -> Any:
        kind, _, name = reference.partition(".")
        if kind == "local" and name in self._locals and hops < _MOST_HOPS:
            return constant(*self._locals[name], lambda inner: self.look_up(inner, hops + 1))
        return self._variables.get(name, UNREAD) if kind == "var" else UNREAD
