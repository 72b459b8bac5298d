"""Inputs given on the command line, and the words that give them again without their values."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from tfmatrix import limits
from tfmatrix.errors import Fatal, suggestion
from tfmatrix.model.steps import Inputs
from tfmatrix.spec.models import Stubs
from tfmatrix.spec.yaml_file import Model, YamlFile, entry, shown
from tfmatrix.workspace.layout import fixture_path


@dataclass(frozen=True)
class InputSet:
    """One set of inputs, and the flags that give it."""

    name: str  # its variable file's; empty without one
    inputs: Inputs
    words: tuple[str, ...]  # every flag but --var and --env

    def for_variables(self, declared: Collection[str]) -> "InputSet":
        """Engines reject a -var that the module does not declare, and one flag serves many folders."""
        flags = tuple(flag for flag in self.inputs.var_flags if _name(flag) in declared)
        return replace(self, inputs=replace(self.inputs, var_flags=flags))

    def command(self, *words: str) -> str:
        """The command with these inputs. --var and --env take their values from the shell."""
        names = dict.fromkeys(map(_name, self.inputs.var_flags))
        flags = [f'--var "{name}=${{TF_VAR_{name.replace("-", "_")}:?}}"' for name in names]
        flags += [f'--env "{name}=${{{name}:?}}"' for name in self.inputs.env]
        return " ".join([shlex.join(["tfmatrix", *words, *self.words]), *flags])


@dataclass(frozen=True)
class InputFlags:
    """The flags that give a plain folder its inputs."""

    variables: Sequence[str] = ()
    var_files: Sequence[Path] = ()
    fixtures: Sequence[str] = ()
    stubs: Path | None = None
    env: Sequence[str] = ()
    state: Path | None = None

    def together(self) -> InputSet:
        """One set, in which a later variable file wins."""
        if not all(re.match(r"[^\W\d][\w-]*=", flag) for flag in self.variables):
            raise Fatal("A --var has no name or no value.", "Write it like --var region=eu-west-1.")
        if not all(re.match(r"[A-Za-z_]\w*=", flag) for flag in self.env):
            raise Fatal("An --env has no name or no value.", "Write it like --env TF_WORKSPACE=staging.")
        words = [word for path in self.var_files for word in ("--var-file", as_argument(path))]
        files = {}
        for flag in self.fixtures:
            place, source = _fixture(flag)
            files[place] = read_file(source)
            words += ["--file", f"{place}={as_argument(source)}"]
        inputs = Inputs(
            var_flags=tuple(self.variables),
            var_files=tuple((path.name, read_file(path)) for path in self.var_files),
            files=files,
            stubs=_read_stubs(self.stubs) if self.stubs else {},
            env={_name(flag): flag.partition("=")[2] for flag in self.env},
            state=read_state(self.state) if self.state else None,
        )
        for flag, path in (("--stubs", self.stubs), ("--state", self.state)):
            words += [flag, as_argument(path)] if path else []
        return InputSet("", inputs, tuple(words))

    def apart(self) -> list[InputSet]:
        """A set for each variable file."""
        paths = list({os.path.abspath(path): path for path in self.var_files}.values())
        names = Counter(path.name for path in paths)
        return [
            replace(
                replace(self, var_files=[path]).together(),
                name=path.name if names[path.name] == 1 else as_argument(path).replace("/", ":"),
            )
            for path in paths
        ] or [self.together()]

    def check_names(self, declared: Collection[str]) -> None:
        for name in map(_name, self.variables):
            if name not in declared:
                raise Fatal(f"--var {name}: there is no such variable.", suggestion(name, declared))


def read_state(path: Path) -> bytes:
    state = read_file(path)
    try:
        document = json.loads(state)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or "version" not in document or "encrypted_data" in document:
        raise Fatal(
            f"{path} is not a state file, or is encrypted.", "Make one with `terraform state pull > FILE`."
        )
    return json.dumps(document).encode()  # engines read neither a BOM nor the UTF-16 that PowerShell writes


def as_argument(path: Path) -> str:
    text = shown(Path(os.path.abspath(path)))
    return f"./{text}" if text.startswith("-") else text


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limits.TREE_BYTES + 1)
    except OSError as error:
        raise Fatal(f"{path}: {error.strerror}.", "Check the path.") from error
    if len(data) > limits.TREE_BYTES:
        raise Fatal(f"{path} is larger than {limits.TREE_BYTES // limits.MIB} MiB.", "Use a smaller file.")
    return data


def _name(flag: str) -> str:
    return flag.partition("=")[0]


def _fixture(flag: str) -> tuple[str, Path]:
    place, _, source = flag.partition("=")
    if not place or not source:
        raise Fatal(f"--file {flag} is not DEST=SRC.", "Write it like --file '~/.ssh/id_rsa.pub=test.pub'.")
    try:
        # The shell has expanded an unquoted ~ at the start of the word, and has left the one after `=`.
        return fixture_path(re.sub(f"^{re.escape(str(Path.home()))}/", "~/", place)), Path(
            source
        ).expanduser()
    except ValueError as error:
        raise Fatal(f"--file: {error}") from None


class _StubFile(Model):
    stubs: Stubs = {}


def _read_stubs(path: Path) -> Stubs:
    """The answers by themselves, or under `stubs:` as in a case."""
    file = YamlFile.read(path)
    if file.root and not entry(file.root, "stubs"):
        key = yaml.ScalarNode("tag:yaml.org,2002:str", "stubs", file.root.start_mark)
        file = replace(
            file, root=yaml.MappingNode("tag:yaml.org,2002:map", [(key, file.root)], key.start_mark)
        )
    return file.load(_StubFile).stubs
