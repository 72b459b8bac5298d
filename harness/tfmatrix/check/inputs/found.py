"""Values that a repository keeps for a folder's variables: in examples, variable files and tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfmatrix.check.discovery import examples_near
from tfmatrix.files import read_file
from tfmatrix.git import is_tracked, tracked_files
from tfmatrix.hcl.blocks import read_hcl
from tfmatrix.hcl.constants import UNREAD, ModuleScope, constant, variable_values
from tfmatrix.hcl.expressions import Reference
from tfmatrix.hcl.file_kinds import is_loaded_unasked, is_sample_variable_file, is_variable_file
from tfmatrix.hcl.modules import Module
from tfmatrix.matrix.folders import Folder
from tfmatrix.matrix.own_calls import own_calls
from tfmatrix.model.steps import Origin
from tfmatrix.workspace.repository import module_at
from tfmatrix.workspace.root import Root


@dataclass(frozen=True)
class Found:
    """Values by variable, and the file that holds them. Parts of them may be `UNREAD`."""

    file: Path
    values: dict[str, Any]
    origin: Origin = "committed"  # `given` where they come from a variable file outside git


def own_files(path: Path, *, is_example: bool) -> list[Found]:
    """An example's variable files, and a module's samples. One that git does not track is somebody's own."""
    files = [file for file in sorted(path.glob("*.tfvars*")) if file.is_file() and not file.is_symlink()]
    tracked = tracked_files(path, *(file.name for file in files)) if files else None
    if tracked is None:
        files = [file for file in files if not is_loaded_unasked(file.name)]
    else:
        files = [file for file in files if file.name in tracked]
    chosen = [file for file in files if is_example and is_variable_file(file.name)]
    chosen += [file for file in files if is_sample_variable_file(file.name) and file not in chosen]
    origin: Origin = "given" if tracked is None else "committed"
    return [Found(file, variable_values(file.name, read_file(file)), origin) for file in chosen]


def in_tests(folder: Folder) -> Iterator[Found]:
    """The `variables` of its tests.

    A run that is meant to fail, or runs another module, has none for this one. A file that git ignores is
    somebody's own.
    """
    ignores = Root(folder.top).ignores
    for file in folder.test_files:
        if ignores(file.relative_to(folder.top).as_posix(), is_folder=False) and not is_tracked(file):
            continue
        source = read_file(file)
        top = read_hcl(source)
        runs = [run for run in top.blocks if run.kind == "run" and "expect_failures" not in run.attributes]
        runs = [run for run in runs if all(inner.kind != "module" for inner in run.blocks)]
        for block in (block for holder in (top, *runs) for block in holder.blocks):
            if block.kind == "variables":
                yield Found(file, {name: constant(v.source(source)) for name, v in block.attributes.items()})


def in_examples(folder: Folder, address: str | None) -> Iterator[Found]:
    """The arguments with which each example calls the folder."""
    for path in examples_near(folder.path):
        module, own = module_at(path), own_calls(path, address)
        for file, call in module.blocks("module"):
            called = call.literal("source") or ""
            if called.isprintable() and own.get(called, path / called).resolve() == folder.path:
                files = own_files(path, is_example=True)
                scope = _scope(module, files)
                values = {
                    name: scope.value(v.source(module.files[file])) for name, v in call.attributes.items()
                }
                yield Found(path / file, values, files[0].origin if files else "committed")


def _scope(example: Module, files: list[Found]) -> ModuleScope:
    """An example's locals, with its variables as its first file that sets them has them."""

    def look_up(reference: Reference) -> Any:
        kind, name = reference.names[0], reference.names[-1]
        if kind != "var":
            return UNREAD
        return next((found.values[name] for found in files if name in found.values), scope.default(name))

    scope = ModuleScope(example, look_up)
    return scope
