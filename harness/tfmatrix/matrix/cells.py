"""A cell: one variant on one toolchain, with all that it needs. It refers to no file of the user's."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from tfmatrix import __version__
from tfmatrix.model.toolchain import Build, Toolchain
from tfmatrix.spec.rules import Rule
from tfmatrix.workspace.configuration import Configuration

DEFAULT_TIMEOUT = 300.0


@dataclass(frozen=True)
class Case:
    name: str
    path: str  # its folder, from the project root
    title: str = ""
    issue: str | None = None
    tags: tuple[str, ...] = ()
    digest: str = ""  # of its case.yaml


@dataclass(frozen=True)
class Inputs:
    vars: Mapping[str, Any] = field(default_factory=dict)
    var_flags: tuple[str, ...] = ()  # NAME=VALUE, which the engine parses by the variable's type
    var_files: tuple[tuple[str, bytes], ...] = ()  # name and contents
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)  # under ~/, or under the root module
    stubs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    timeout: float = DEFAULT_TIMEOUT
    state: bytes | None = None  # planned against without refreshing

    @cached_property
    def digest(self) -> str:
        return _hashed(repr(self))


@dataclass(frozen=True)
class Target:
    """A configuration on a toolchain."""

    config: Configuration
    toolchain: Toolchain


@dataclass(frozen=True)
class Cell:
    case: Case
    variant: str
    main: Target
    inputs: Inputs = field(default_factory=Inputs)
    rule: Rule | None = None  # None: it is observed, not judged
    prior: Target | None = None
    producer: Target | None = None  # `inputs_from`
    encode: Literal["typed", "string"] = "typed"
    read_plan: bool = False
    repeat: str = ""

    @cached_property
    def id(self) -> str:
        return f"{self.case.name}/{self.variant}/{self.main.toolchain}"

    @property
    def stages(self) -> list[Target]:
        return [stage for stage in (self.producer, self.prior, self.main) if stage]

    @cached_property
    def case_hash(self) -> str:
        configs = [stage.config.digest for stage in self.stages]
        return _hashed(self.case.digest, self.inputs.digest, *configs)

    @cached_property
    def fingerprint(self) -> str:
        builds = [build for stage in self.stages for build in stage.toolchain.builds]
        return _hashed(self.case_hash, __version__, *(f"{b} {b.mode} {b.sha256}" for b in builds))


def _hashed(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()


def real_builds(cells: Sequence[Cell]) -> list[Build]:
    builds = (build for cell in cells for stage in cell.stages for build in stage.toolchain.builds)
    return list({build.sha256: build for build in builds if build.mode == "real" and build.sha256}.values())


def missing_builds(cells: Sequence[Cell]) -> set[Build]:
    return {
        build for cell in cells for stage in cell.stages for build in stage.toolchain.builds if build.missing
    }
