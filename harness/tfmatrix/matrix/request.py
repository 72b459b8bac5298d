"""What flags or keywords ask for, as one value. Every command starts from it."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from tfmatrix.arguments import FolderArguments, Texts, as_paths, as_texts, refuse_unknown
from tfmatrix.engine.commands import assignment
from tfmatrix.errors import Fatal, suggestion
from tfmatrix.files import as_argument, read_file, shown
from tfmatrix.git import checkout_of, is_tracked
from tfmatrix.hcl.edits import without_templates
from tfmatrix.matrix.script import BadStep, Script
from tfmatrix.matrix.toolchains import VersionLists, anchor, engine_selector, parse_toolchain, provider_flag
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.spec.models import OtherTarget, StepSpec, Stubs, VariantSpec
from tfmatrix.spec.yaml_file import Model, YamlFile, entry
from tfmatrix.text import as_json
from tfmatrix.workspace.layout import fixture_path
from tfmatrix.workspace.repository import config_folder

_LONGEST_TIMEOUT = 86_400


@dataclass(frozen=True)
class Request:
    """The versions to run on, and all that a case.yaml would say of a folder."""

    versions: VersionLists = field(default_factory=VersionLists)
    spec: VariantSpec = field(default_factory=VariantSpec)  # its files have absolute paths
    root: Path | None = None  # the folder that its cells may read
    files: Mapping[str, bytes] = field(default_factory=dict)  # those that `spec` names, each read once
    # These keep the user's own spelling, to be printed or written down again.
    steps: tuple[dict[str, Any], ...] = ()
    prior: tuple[str, ...] = ()
    stubs_file: str | None = None

    @staticmethod
    def of(given: Mapping[str, Any], known: type = FolderArguments) -> "Request":
        """Read and check the keywords of a command that takes those of `known`."""
        refuse_unknown(given, known)
        steps = [_step(text) for text in as_texts(given.get("steps"))]
        try:
            Script([spec for spec, _ in steps])
        except BadStep as error:
            raise Fatal(f"--step '{as_texts(given['steps'])[error.index]}': {error}") from None
        state, stubs = (os.path.abspath(given[key]) if given.get(key) else None for key in ("state", "stubs"))
        env = _assignments(given.get("env"), r"[A-Za-z_]\w*=", "An --env", "--env TF_WORKSPACE=staging")
        spec = VariantSpec.model_construct(
            steps=[spec for spec, _ in steps],
            var_flags=_assignments(given.get("vars"), r"[^\W\d][\w-]*=", "A --var", "--var region=eu-west-1"),
            env=dict(map(assignment, env)),
            var_files=[os.path.abspath(path) for path in as_paths(given.get("var_files"))],
            files=dict(map(_fixture, _pairs(given.get("files")))),
            stubs=_read_stubs(Path(stubs)) if stubs else {},
            state=state,
            timeout=_timeout(given.get("timeout")),
            cloud=_cloud(given.get("cloud")),
            prior=_prior(as_texts(given.get("prior"))),
        )
        files = {path: read_file(Path(shown(Path(path)))) for path in (*spec.var_files, *spec.files.values())}
        return Request(
            versions=_versions(given),
            spec=spec,
            root=Path(given["root"]) if given.get("root") else None,
            files=files | ({state: _read_state(Path(shown(Path(state))))} if state else {}),
            steps=tuple(data for _, data in steps),
            prior=as_texts(given.get("prior")),
            stubs_file=stubs,
        )

    @property
    def says_more_than_a_case(self) -> bool:
        """Whether it has steps or inputs, which a case gives for itself."""
        return any(value for key, value in self.spec if key != "timeout" and value != "none")

    def spec_at(self, path: Path) -> VariantSpec:
        """The spec for the folder at `path`, with every folder that it names resolved."""
        steps = [
            step.model_copy(update={"dir": str(config_folder(path / step.dir))}) if step.dir else step
            for step in self.spec.steps
        ]
        if not (steps and all(step.dir for step in steps)):
            config_folder(path)
        prior = self.spec.prior
        if prior and prior.dir:  # it may lie in the folder, beside it, or be named from here
            places = [base / prior.dir for base in (path.resolve(), Path(), path.resolve().parent)]
            found = config_folder(next((place for place in places if place.is_dir()), Path(prior.dir)))
            prior = prior.model_copy(update={"dir": str(found)})
        return self.spec_with(steps=steps, prior=prior, dir=".")

    def committed(self) -> frozenset[str]:
        """Those of its files that git tracks, and the names of its stubs unless git leaves their file out."""
        found = {path for path in self.files if is_tracked(Path(path))}
        if self.stubs_file and (is_tracked(stubs := Path(self.stubs_file)) or not checkout_of(stubs.parent)):
            found.update(self.spec.stubs)
        return frozenset(found)

    def apart(self) -> dict[str, "Request"]:
        """A request for each variable file, by a name for it; without any, this one under no name."""
        paths = [Path(path) for path in dict.fromkeys(self.spec.var_files)]
        counts = Counter(path.name for path in paths)
        requests = {}
        for path in paths:
            name = path.name if counts[path.name] == 1 else as_argument(path).replace("/", ":")
            requests[name] = self._with(var_files=[str(path)])
        return requests or {"": self}

    def for_variables(self, declared: Collection[str]) -> "Request":
        """The request without each --var that a module lacks, which an engine would reject."""
        return self._with(var_flags=[flag for flag in self.spec.var_flags if assignment(flag)[0] in declared])

    def check_variables(self, declared: Collection[str]) -> None:
        for name, _ in map(assignment, self.spec.var_flags):
            if name not in declared:
                raise Fatal(f"--var {name}: there is no such variable.", suggestion(name, declared))

    def command(self, *words: str) -> str:
        """A command line with these inputs and no steps. The shell gives --var and --env their values."""
        spec = self.spec
        flags = [("--prior", text) for text in self.prior]
        flags += [("--timeout", f"{spec.timeout:g}")] if spec.timeout else []
        flags += [("--cloud", spec.cloud)] if spec.cloud != "none" else []
        flags += [("--root", as_argument(self.root))] if self.root else []
        flags += [("--var-file", as_argument(Path(path))) for path in spec.var_files]
        flags += [("--file", f"{place}={as_argument(Path(path))}") for place, path in spec.files.items()]
        for flag, path in (("--stubs", self.stubs_file), ("--state", spec.state)):
            flags += [(flag, as_argument(Path(path)))] if path else []
        parts = [shlex.join(["tfmatrix", *words, *(word for flag in flags for word in flag)])]
        for name in dict(map(assignment, spec.var_flags)):
            parts.append(f'--var "{name}=${{TF_VAR_{name.replace("-", "_")}:?}}"')
        return " ".join(parts + [f'--env "{name}=${{{name}:?}}"' for name in spec.env])

    def with_steps(self, commands: Sequence[str]) -> "Request":
        steps = [StepSpec(run=command) for command in commands]
        return replace(self._with(steps=steps), steps=tuple({"run": command} for command in commands))

    def spec_with(self, **changes: Any) -> VariantSpec:
        return self.spec.model_copy(update=changes)

    def _with(self, **changes: Any) -> "Request":
        return replace(self, spec=self.spec_with(**changes))


def _versions(given: Mapping[str, Any]) -> VersionLists:
    providers = given.get("providers")
    if isinstance(providers, Mapping):
        providers = [f"{name}={selector}" for name in providers for selector in as_texts(providers[name])]
    return VersionLists.from_flags(
        map(engine_selector, as_texts(given.get("terraform"))),
        map(engine_selector, as_texts(given.get("opentofu"))),
        map(provider_flag, as_texts(providers)),
    )


def _step(text: str) -> tuple[StepSpec, dict[str, Any]]:
    """A step, and its keys as they were written. It is a command line, or a step's mapping in YAML."""
    if not text.lstrip().startswith("{"):
        return StepSpec(run=text), {"run": text}
    file = YamlFile.parse(Path("--step"), text)
    return file.load(StepSpec), file.data()


def _pairs(given: Mapping[str, Any] | Texts) -> list[str]:
    if not isinstance(given, Mapping):
        return list(as_texts(given))
    pairs = []
    for name, value in given.items():
        # The engine reads a list or a map as an expression.
        text = value if isinstance(value, str | os.PathLike) else without_templates(as_json(value))
        pairs.append(f"{name}={text}")
    return pairs


def _assignments(given: Mapping[str, Any] | Texts, start: str, flag: str, example: str) -> list[str]:
    pairs = _pairs(given)
    if not all(re.match(start, pair) for pair in pairs):
        raise Fatal(f"{flag} has no name or no value.", f"Write it like {example}.")
    return pairs


def _fixture(flag: str) -> tuple[str, str]:
    place, source = assignment(flag)
    if not place or not source:
        raise Fatal(f"--file {flag} is not DEST=SRC.", "Write it like --file '~/.ssh/id_rsa.pub=test.pub'.")
    # The shell has expanded an unquoted ~ at the start of the word, and has left the one after `=`.
    place = re.sub(f"^{re.escape(str(Path.home()))}/", "~/", place)
    try:
        return fixture_path(place), os.path.abspath(os.path.expanduser(source))
    except ValueError as error:
        raise Fatal(f"--file: {error}") from None


def _timeout(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds <= _LONGEST_TIMEOUT:
        raise Fatal(f"--timeout {seconds:g} is out of range.", "Give more than 0 seconds, and at most a day.")
    return seconds


def _cloud(name: str | None) -> str:
    if (kind := (name or "none").lower()) not in ("none", "emulated"):
        raise Fatal(f"--cloud {name} is no kind of cloud.", "Give emulated, or leave it out.")
    return kind


def _prior(flags: tuple[str, ...]) -> OtherTarget | None:
    named = parse_toolchain("--prior", ",".join(flags), plain=("dir",))
    folder = named.pop("dir", None)
    selectors = {
        name: anchor(value, Path.cwd()) for name, value in named.items() if isinstance(value, Selector)
    }
    engines: dict[str, Any] = {name: selectors.pop(name) for name in ENGINES if name in selectors}
    if not (folder or engines or selectors):
        return None
    return OtherTarget.model_construct(dir=str(folder) if folder else None, providers=selectors, **engines)


def _read_state(path: Path) -> bytes:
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
