"""A step: one of the engine's commands, with the configuration, toolchain and inputs that it runs on."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from tfmatrix.model.configuration import Configuration
from tfmatrix.model.toolchain import Build, Toolchain

DEFAULT_TIMEOUT = 300.0
DEFAULT_STEPS = ("init", "validate", "plan")

# The first two are set-up: they hand on outputs or state, and their failure is no result of the cell.
Role = Literal["inputs_from", "prior", "main"]
InputKind = Literal["var", "var_file", "file", "stub"]
# `given`: by a flag, a case's settings, or a file that git does not track.
Origin = Literal["given", "committed", "made_up"]
EMULATOR = "moto"


def hashed(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()


@dataclass(frozen=True)
class Reply:
    """A fixed answer to the requests that fit its pattern."""

    method: str
    host: str
    path: str  # with a ?, it is held against the query too
    containing: str = ""
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    times: int | None = None
    place: str = field(default="", repr=False, compare=False)  # FILE:LINE


@dataclass(frozen=True)
class CloudInputs:
    """A case's own replies, and the emulator if it asks for one."""

    replies: tuple[Reply, ...] = ()
    emulator: Build | None = None


@dataclass(frozen=True)
class Inputs:
    """What a step is given besides its configuration."""

    vars: Mapping[str, Any] = field(default_factory=dict)
    var_flags: tuple[str, ...] = ()  # NAME=VALUE, which the engine parses by the variable's type
    var_files: tuple[tuple[str, bytes], ...] = ()  # name and contents
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)  # under ~/, or under the root module
    stubs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    timeout: float = DEFAULT_TIMEOUT
    state: bytes | None = None  # planned against without asking a cloud
    cloud: CloudInputs = field(default_factory=CloudInputs)
    # By kind and name; a variable file's name is its position. An input that is not here was `given`.
    origins: Mapping[tuple[InputKind, str], Origin] = field(default_factory=dict, repr=False)

    def origin(self, kind: InputKind, name: str) -> Origin:
        return self.origins.get((kind, name), "given")

    @cached_property
    def digest(self) -> str:
        return hashed(repr(self))

    def overlaid(
        self,
        variables: Mapping[str, Any],
        var_files: tuple[tuple[str, bytes], ...],
        env: Mapping[str, str],
        timeout: float | None,
    ) -> "Inputs":
        """These inputs, with one step's own laid over them."""
        # `vars` would win over the step's files, so they become the file before those.
        earlier = (("vars.tfvars.json", json.dumps(self.vars).encode()),) if var_files and self.vars else ()
        return replace(
            self,
            vars={**({} if earlier else self.vars), **variables},
            var_flags=tuple(flag for flag in self.var_flags if flag.partition("=")[0] not in variables),
            var_files=(*self.var_files, *earlier, *var_files),
            env={**self.env, **env},
            timeout=timeout or self.timeout,
        )


@dataclass(frozen=True)
class Target:
    """A configuration on a toolchain."""

    config: Configuration
    toolchain: Toolchain


@dataclass(frozen=True)
class Reads:
    """What is read once a step has run. Most of it costs another command, so nothing is read unasked."""

    show: str | None = None  # the name of the `show` that reads its plan or state
    stdout: bool = False  # it then prints for people, not JSON
    files: tuple[str, ...] = ()
    changed_files: bool = False  # all that the steps made or changed


@dataclass(frozen=True)
class Step:
    """One command of a cell."""

    name: str
    command: tuple[str, ...]  # as the user wrote it: without the program, and without what tfmatrix adds
    target: Target
    inputs: Inputs = field(default_factory=Inputs)
    role: Role = "main"
    stdin: str | None = None
    reads: Reads = Reads()


def given_text(step: Step) -> str:
    """All the text that a step is given beside its configuration."""
    inputs = step.inputs
    values = json.dumps(
        [inputs.vars, inputs.var_flags, dict(inputs.env), step.command, step.stdin], ensure_ascii=False
    )
    files = [*inputs.files.values(), *(data for _, data in inputs.var_files)]
    return "\n".join([values, *(data.decode(errors="replace") for data in files)])


@lru_cache(maxsize=1024)
def _pieces(pattern: str) -> list[str]:
    return re.split(r"\*+", pattern)


def fits(pattern: str, text: str) -> bool:
    """Whether the whole text fits a pattern in which * stands for any run of characters."""
    first, *rest = _pieces(pattern)
    if not rest:
        return text == first
    at = len(first)
    for piece in rest[:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text.endswith(rest[-1]) and at <= len(text) - len(rest[-1])
