"""The keywords that the harness's methods share. Each is also a flag of the same commands."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from tfmatrix.errors import Fatal, suggestion

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike] | None
Texts = str | Sequence[str] | None


class VersionArguments(TypedDict, total=False):
    """Selectors, in place of the lists of matrix.yaml and case.yaml."""

    terraform: Texts
    opentofu: Texts
    providers: Mapping[str, Texts] | Texts  # by name, or each as NAME=SELECTOR


class InputArguments(TypedDict, total=False):
    """The inputs of a folder that has no case.yaml."""

    vars: Mapping[str, Any] | Texts  # by name, or each as NAME=VALUE
    var_files: Paths
    env: Mapping[str, str] | Texts
    files: Mapping[str, PathLike] | Texts  # by the place in the cell, or each as DEST=SRC
    stubs: PathLike | None
    state: PathLike | None
    timeout: float | None
    root: PathLike | None  # the folder that its cells may read


class ModuleArguments(VersionArguments, InputArguments, total=False):
    """Versions and inputs."""


class FolderArguments(ModuleArguments, total=False):
    """All that a case.yaml would say of a folder."""

    steps: Texts
    prior: Texts
    cloud: str | None


def refuse_unknown(given: Mapping[str, object], known: type) -> None:
    """Refuse a keyword that `known` lacks. Only a type checker holds `**given` to its TypedDict."""
    for name in sorted(given.keys() - known.__annotations__.keys()):
        raise Fatal(f"There is no keyword '{name}'.", suggestion(name, known.__annotations__))


def as_texts(given: Texts) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def as_paths(given: Paths) -> tuple[Path, ...]:
    return (Path(given),) if isinstance(given, str | os.PathLike) else tuple(map(Path, given or ()))


@dataclass(frozen=True)
class Settings:
    """How cells are run."""

    runtime: str = "auto"
    jobs: int | None = None  # None: one a core
    direct: bool = False
    strict: bool = False
    keep: Path | None = None  # where each cell's files are copied after it ran
