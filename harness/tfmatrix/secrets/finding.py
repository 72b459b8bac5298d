"""Which parts of a cell are secret, and the same cell with decoys in their place."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from tfmatrix.engine.commands import Command
from tfmatrix.engine.plans import SECRET_NAME
from tfmatrix.hcl.expressions import Leaf, read_expression
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.steps import Inputs, Step
from tfmatrix.model.stub_names import type_of
from tfmatrix.model.tree import Entry, joined
from tfmatrix.secrets import rewriting
from tfmatrix.secrets.decoys import Decoy, Kind
from tfmatrix.secrets.flow import Computed, Source, Variable, Written, behind_links, flow_of, secrets_of

_AUTO_LOADED = re.compile(r"(terraform|.*\.auto)\.tfvars(\.json)?")
_TEST_FILE = re.compile(r".*\.(tf|tofu)test\.(hcl|json)")
VAR_FLAG = re.compile(r"""(--?var[= ]+["']?)([\w-]+)=((?<=["'])[^"']*|[^\s"']*)""")


class CellSecrets:
    """The secrets of one cell. They are known by where they stand, and never searched for."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._private = any(step.inputs.private for step in cell.steps)
        self._configs = {id(step.target.config): step.target.config for step in cell.steps}
        self._sources = {key: set(secrets_of(config)) for key, config in self._configs.items()}
        self._keys: dict[str, set[str | None]] = defaultdict(set)
        self._given: set[str] = set()  # the variables in which a secret was met
        for step in reversed(cell.steps):  # what `inputs_from` hands on is secret if it is so afterwards
            self._sources[id(step.target.config)] |= set(self._through_outputs(step))
            for source in self._sources[id(step.target.config)]:
                if isinstance(source, Variable):
                    self._keys[source.name].add(source.key)
        self._computed = {
            s.type for found in self._sources.values() for s in found if isinstance(s, Computed)
        }

    @cached_property
    def exist(self) -> bool:
        applies = self._computed and any(Command.parse(s.command).traits.changes for s in self._cell.steps)
        return bool(applies) or self.are_given

    @cached_property
    def are_given(self) -> bool:
        """Whether the cell's files and inputs hold any, unlike those that an apply makes."""
        return self.replaced("unlike") is not self._cell

    @cached_property
    def may_be_near(self) -> bool:
        """Whether its folder may hold any: for another variant, or in a real module's variable files."""
        paths = () if self._cell.case.digest else (path for c in self._configs.values() for path in c.tree)
        return any(self._sources.values()) or self.are_given or any(".tfvars" in path for path in paths)

    @property
    def variables(self) -> Collection[str]:
        """The root module's variables that are given a secret."""
        return self._given if self.are_given else ()

    def replaced(self, kind: Kind) -> Cell:
        """The cell with a kind of `Decoy` for each secret; the very same cell if it has none."""
        cell = self._cell
        decoy = Decoy(kind, self._names)
        configs = {key: self._config(config, decoy) for key, config in self._configs.items()}
        inputs = {id(step.inputs): step.inputs for step in cell.steps}
        inputs = {key: self._inputs(given, decoy) for key, given in inputs.items()}
        targets = {id(t): replace(t, config=configs[id(t.config)]) for t in cell.targets}
        steps = tuple(
            replace(
                step,
                command=self._command(step.command, decoy),
                target=targets[id(step.target)],
                inputs=inputs[id(step.inputs)],
                stdin=step.stdin and self._stdin(step.stdin, decoy),
            )
            for step in cell.steps
        )
        state = next((step.inputs.state for step in cell.steps if step.inputs.state), None)
        if state and (
            self._private or steps != cell.steps or rewriting.marks_a_secret(state, self._computed)
        ):
            other = rewriting.in_state(state, decoy)
            inputs = {id(s.inputs): replace(s.inputs, state=s.inputs.state and other) for s in steps}
            steps = tuple(replace(step, inputs=inputs[id(step.inputs)]) for step in steps)
        if steps == cell.steps:
            return cell
        return replace(cell, main=targets.get(id(cell.main), cell.main), steps=steps)

    def decide_output(self, step: Step, name: str) -> bool:
        """Whether an output refers to a secret. A decoy may give it the same value by chance."""
        return self._among(flow_of(step.target.config).of_output(name, deciding=True), step)

    def decide_console(self, step: Step) -> bool:
        source = (step.stdin or "").encode(errors="replace")
        return self._among(flow_of(step.target.config).of_expression(source), step)

    @cached_property
    def _names(self) -> frozenset[str]:
        first, *others = (config.words for config in self._configs.values())
        return first.union(*others) if others else first

    def _among(self, sources: Iterable[Source], step: Step) -> bool:
        if not self.are_given:
            return False
        for source in sources:
            if isinstance(source, Written) and source in self._sources[id(step.target.config)]:
                return True
            if isinstance(source, Variable) and source.name in self._given:
                keys = self._secret_keys(source.name)
                if source.key is None or None in keys or source.key in keys:
                    return True
        return False

    def _through_outputs(self, step: Step) -> Iterator[Source]:
        """A plan hides a marked output by itself, but other commands print it or hand it on."""
        config = step.target.config
        if step.role == "inputs_from" or (step.reads.stdout and "sensitive" in config.words):
            flow = flow_of(config)
            for name in [*flow.marked_outputs, *(self._keys if step.role == "inputs_from" else ())]:
                yield from flow.of_output(name, deciding=False)
        if step.stdin and Command.parse(step.command).name == "console":
            source = step.stdin.encode(errors="replace")
            for start, end in read_expression(source).marked:
                yield from flow_of(config).of_expression(source[start:end])

    def _secret_keys(self, name: str) -> rewriting.Keys:
        if name in self._cell.inputs.made_up:
            return ()
        declared = any(name in config.variables for config in self._configs.values())
        whole = self._private or (not declared and SECRET_NAME.search(name))
        return (None,) if whole else self._keys.get(name, ())

    def _assigned_keys(self, name: str) -> rewriting.Keys:
        """The same, for a variable that some input gives a value."""
        if keys := self._secret_keys(name):
            self._given.add(name)
        return keys

    def _config(self, config: Configuration, decoy: Decoy) -> Configuration:
        leaves: dict[str, list[Leaf]] = defaultdict(list)
        changed: dict[str, bytes] = {}
        for written in (s for s in self._sources[id(config)] if isinstance(s, Written)):
            if named := _files_named(written, config, config.tree):
                changed |= {path: _in_text(config.tree[path].data, decoy) for path in named}
            elif not _files_named(written, config, self._cell.inputs.files):
                leaves[written.file].append(written.leaf)
        for path, found in leaves.items():
            changed[path] = rewriting.in_source(config.tree[path].data, found, decoy)
        for path in self._variable_files(config):
            data = config.tree[path].data
            if _TEST_FILE.fullmatch(path):
                changed[path] = rewriting.in_test_file(path, data, lambda n: self._keys.get(n, ()), decoy)
            else:
                changed[path] = rewriting.in_variable_file(path, data, self._assigned_keys, decoy)
        for path in _states(config):
            if rewriting.marks_a_secret(data := config.tree[path].data, self._computed):
                changed[path] = rewriting.in_state(data, decoy)
        entries = {
            p: Entry(data, config.tree[p].kind) for p, data in changed.items() if data != config.tree[p].data
        }
        return replace(config, tree={**config.tree, **entries}) if entries else config

    def _variable_files(self, config: Configuration) -> set[str]:
        """Those in the configuration's own folders that the engine reads."""
        paths = [joined(config.root, file) for file in self._values_of("-var-file")]
        folders = [joined(config.root, name) for name in (".", "tests", *self._values_of("-test-directory"))]
        for path in (path for path in config.tree if ".tfvars" in path or "test." in path):
            folder, name = posixpath.split(path)
            if (folder or ".") in folders and (_AUTO_LOADED.fullmatch(name) or _TEST_FILE.fullmatch(name)):
                paths.append(path)
        return set(filter(None, map(partial(behind_links, config), paths)))

    def _values_of(self, flag: str) -> Iterator[str]:
        """What any step gives for a flag, on its command line or in TF_CLI_ARGS."""
        for step in self._cell.steps:
            words = list(step.command)
            for text in (text for name, text in step.inputs.env.items() if name.startswith("TF_CLI_ARGS")):
                with suppress(ValueError):  # the engine cannot split it either
                    words += shlex.split(text)
            yield from re.findall(rf"{flag}[=\0]([^\0]+)", "\0".join(words))

    def _inputs(self, inputs: Inputs, decoy: Decoy) -> Inputs:
        def in_file(name: str, data: bytes) -> bytes:
            return rewriting.in_variable_file(name, data, self._assigned_keys, decoy)

        def in_fixture(place: str, data: bytes) -> bytes:
            if ".tfvars" in place:
                return in_file(place, data)
            is_private = self._private and place not in inputs.made_up
            return _in_text(data, decoy) if is_private or place in secret_files else data

        secret_files = {
            place
            for key, config in self._configs.items()
            for source in self._sources[key]
            if isinstance(source, Written)
            for place in _files_named(source, config, inputs.files)
        }
        other = replace(
            inputs,
            vars={n: rewriting.in_value(v, self._assigned_keys(n), decoy) for n, v in inputs.vars.items()},
            var_flags=tuple(self._flag(flag, decoy) for flag in inputs.var_flags),
            var_files=tuple((name, in_file(name, data)) for name, data in inputs.var_files),
            env={name: self._environment(name, text, decoy) for name, text in inputs.env.items()},
            files={place: in_fixture(place, data) for place, data in inputs.files.items()},
            stubs={
                name: {key: decoy.value(value) for key, value in answer.items()}
                if type_of(name) in self._computed
                else answer
                for name, answer in inputs.stubs.items()
            },
        )
        if self._computed:  # nothing tells which reply a secret attribute comes from
            replies = tuple(replace(r, body=rewriting.in_reply(r.body, decoy)) for r in inputs.cloud.replies)
            other = replace(other, cloud=replace(inputs.cloud, replies=replies))
        return inputs if other == inputs else other

    def _flag(self, flag: str, decoy: Decoy) -> str:
        name, equals, text = flag.partition("=")
        return name + equals + rewriting.in_flag(text, self._assigned_keys(name), decoy)

    def _environment(self, name: str, text: str, decoy: Decoy) -> str:
        if name.startswith("TF_VAR_"):
            return rewriting.in_flag(text, self._assigned_keys(name.removeprefix("TF_VAR_")), decoy)
        if name.startswith("TF_CLI_ARGS"):
            return VAR_FLAG.sub(lambda flag: flag[1] + self._flag(f"{flag[2]}={flag[3]}", decoy), text)
        is_private = self._private and not name.startswith("TF_")
        return decoy.text(text) if is_private or is_secret_environment(name) else text

    def _command(self, words: tuple[str, ...], decoy: Decoy) -> tuple[str, ...]:
        def other(before: str, word: str) -> str:
            flag, equals, value = word.partition("=")
            if before.lstrip("-") in ("var", "backend-config") and before.startswith("-"):
                return self._flag(word, decoy)
            is_assignment = flag.startswith("-") and flag.lstrip("-") in ("var", "backend-config")
            return flag + equals + self._flag(value, decoy) if is_assignment else word

        return tuple(map(other, ("", *words), words))

    def _stdin(self, text: str, decoy: Decoy) -> str:
        """A state for `state push`, or expressions for `console`."""
        source = text.encode(errors="replace")
        if '"lineage"' in text:
            is_secret = self._private or self._given or rewriting.marks_a_secret(source, self._computed)
            return rewriting.in_state(source, decoy).decode() if is_secret else text
        leaves = [
            Leaf(start + leaf.start, start + leaf.end, leaf.kind)
            for start, end in read_expression(source).marked
            for leaf in read_expression(source[start:end]).leaves
            if leaf.kind not in ("key", "word")
        ]
        return rewriting.in_source(source, leaves, decoy).decode(errors="replace") if leaves else text


def is_secret_environment(name: str) -> bool:
    return name.startswith("TF_TOKEN_") or (not name.startswith("TF_VAR_") and bool(SECRET_NAME.search(name)))


def _states(config: Configuration) -> list[str]:
    """The root module's own state, and any that `terraform_remote_state` could read."""
    reads_others = "terraform_remote_state" in config.words
    paths = [p for p in config.tree if p.endswith(".tfstate")] if reads_others else []
    paths.append(joined(config.root, "terraform.tfstate"))
    return list(filter(None, map(partial(behind_links, config), paths)))


def _files_named(written: Written, config: Configuration, paths: Iterable[str]) -> list[str]:
    """In `file("${path.module}/key.pem")` the secret is not the name, but what the file holds."""
    source = config.tree[written.file].data
    name = source[written.leaf.start : written.leaf.end].decode(errors="replace").strip('"')
    name = re.sub(r"^(\.{0,2}/)+", "", name)
    if written.leaf.kind not in ("string", "piece") or not re.search(rb"file\w*\(|local_\w*file", source):
        return []
    found = (path for path in paths if f"/{path}".endswith(f"/{name}"))
    return [
        path for path in found if path not in config.tree or config.tree[path].kind in ("file", "program")
    ]


def _in_text(data: bytes, decoy: Decoy) -> bytes:
    text = data.decode(errors="replace")
    # A template keeps what it interpolates.
    parts = enumerate(re.split(r"([$%]\{[^}]*\})", text))
    return "".join(part if at % 2 else decoy.text(part) for at, part in parts).encode()
