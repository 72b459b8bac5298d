"""Modules as they lie in somebody's folders."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.files import read_file
from tfmatrix.hcl.file_kinds import config_names, is_state, is_test, is_test_or_mock
from tfmatrix.hcl.modules import Module
from tfmatrix.model.stub_names import REMOTE_STATE


@dataclass(frozen=True)
class LeftOutOfModule:
    """Picks a folder's states and saved plans, which hold secrets, and unless `with_tests` all test files.

    A test file that an engine cannot read would fail its `init`.
    """

    folder: Path
    with_tests: bool = False

    def __call__(self, path: Path) -> bool:
        if is_state(path.name) or path.suffix == ".tfplan":
            return path.is_relative_to(self.folder) and path not in self._remote_states()
        return not self.with_tests and is_test_or_mock(path.name)

    def _remote_states(self) -> Iterator[Path]:
        """The files that its `terraform_remote_state` blocks name. They are inputs, and not its own."""
        from tfmatrix.hcl.graph import Graph  # only a folder that holds a state needs it

        graph = Graph([module_at(self.folder)], ".")
        for declared in graph.of_kind("data"):
            for config in graph.sites(declared, ["config"]):
                if declared.type == REMOTE_STATE and "path" in config.entries:
                    yield self.folder / graph.file_read(config.entries["path"]).path


def module_at(folder: Path) -> Module:
    return Module(".", {file.name: read_file(file) for file in config_files(folder)})


def config_files(folder: Path) -> list[Path]:
    """The folder's own configuration, for any engine."""
    try:
        names = os.listdir(folder) if folder.is_dir() else []
    except OSError as error:
        raise Fatal(f"{folder}: {error.strerror}.", "Make it readable, or move it away.") from error
    chosen = {name for with_tofu in (False, True) for name in config_names(names, with_tofu=with_tofu)}
    return [folder / name for name in sorted(chosen) if (folder / name).is_file()]


def config_folder(path: Path) -> Path:
    """The resolved path of a folder that the user named as a module."""
    if not path.is_dir():
        problem = "is not a folder" if path.exists() else "does not exist"
        raise Fatal(f"{path} {problem}.", "Name the folder that holds the .tf files.")
    if not config_files(path):
        raise Fatal(f"{path} holds no .tf file.", "Name the root module's own folder.")
    return path.resolve()


def test_files(folder: Path) -> list[Path]:
    """The test files that an engine finds for a module unasked."""
    files = [*sorted(folder.glob("*")), *sorted(folder.glob("tests/*"))]
    return [file for file in files if is_test(file.name) and file.is_file()]
