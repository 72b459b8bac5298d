"""The keyword arguments that several of the harness's methods share."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from tfmatrix.errors import Fatal, suggestion
from tfmatrix.matrix.input_flags import InputFlags
from tfmatrix.matrix.own_builds import engine_selector, provider_flag
from tfmatrix.matrix.plain_folder import FolderOptions
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.text import as_json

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


class ModuleArguments(VersionArguments, InputArguments, total=False):
    """Versions and inputs."""


class FolderArguments(ModuleArguments, total=False):
    """All that a case.yaml would say of a folder."""

    steps: Texts
    prior: Texts
    timeout: float | None
    cloud: str | None
    root: PathLike | None


def refuse_unknown(given: Mapping[str, object], known: type) -> None:
    """Only a type checker holds `**given` to its TypedDict, and a misspelt keyword would do nothing."""
    for name in sorted(given.keys() - known.__annotations__.keys()):
        raise Fatal(f"There is no keyword '{name}'.", suggestion(name, known.__annotations__))


def version_lists(given: VersionArguments) -> VersionLists:
    providers = given.get("providers")
    if isinstance(providers, Mapping):
        providers = [f"{name}={selector}" for name in providers for selector in texts(providers[name])]
    return VersionLists.from_flags(
        map(engine_selector, texts(given.get("terraform"))),
        map(engine_selector, texts(given.get("opentofu"))),
        map(provider_flag, texts(providers)),
    )


def input_flags(given: InputArguments) -> InputFlags:
    stubs, state = given.get("stubs"), given.get("state")
    return InputFlags(
        variables=_pairs(given.get("vars")),
        var_files=paths(given.get("var_files")),
        fixtures=_pairs(given.get("files")),
        stubs=Path(stubs) if stubs else None,
        env=_pairs(given.get("env")),
        state=Path(state) if state else None,
    )


def folder_options(given: FolderArguments) -> FolderOptions:
    refuse_unknown(given, FolderArguments)
    steps, prior = texts(given.get("steps")), texts(given.get("prior"))
    return FolderOptions(
        steps,
        input_flags(given),
        prior,
        given.get("timeout"),
        given.get("cloud"),
        Path(root) if (root := given.get("root")) else None,
    )


def texts(given: Texts) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def paths(given: Paths) -> tuple[Path, ...]:
    return (Path(given),) if isinstance(given, str | os.PathLike) else tuple(map(Path, given or ()))


def _pairs(given: Mapping[str, Any] | Texts) -> tuple[str, ...]:
    if not isinstance(given, Mapping):
        return texts(given)
    # The engine reads a list or a map as an expression, in which ${ and %{ would start a template.
    return tuple(
        f"{name}={value}"
        if isinstance(value, str | os.PathLike)
        else f"{name}=" + as_json(value).replace("${", "$${").replace("%{", "%%{")
        for name, value in given.items()
    )
