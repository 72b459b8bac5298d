"""Which inputs of a cell are secret or private, and the same cell with decoys in their place."""

import json
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

from tfmatrix.engine.commands import Command, assignment, read_arguments, with_assigned, words_in_environment
from tfmatrix.hcl.expressions import FILE_FUNCTIONS, Leaf, read_expression
from tfmatrix.hcl.file_kinds import (
    is_code,
    is_config,
    is_loaded_unasked,
    is_state,
    is_test_or_mock,
    is_variable_file,
)
from tfmatrix.hcl.graph import (
    Computed,
    FileRead,
    Graph,
    RootVariable,
    Site,
    Source,
    Written,
    graph_of,
    without_instance_keys,
)
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.steps import Inputs, Origin, Step, given_text
from tfmatrix.model.stub_names import type_of
from tfmatrix.model.tree import behind_links, folder_of, joined
from tfmatrix.secrets import rewriting
from tfmatrix.secrets.decoys import Collector, Decoy, DecoyKind
from tfmatrix.secrets.names import (
    SECRET_TEXT,
    is_secret_environment,
    is_secret_file,
    is_secret_name,
    is_secret_type,
    secret_names_in,
)
from tfmatrix.secrets.rewriting import Keys
from tfmatrix.secrets.sources import (
    MarkedArguments,
    made_of,
    marked_by_call,
    marked_outputs,
    secret_sources,
    written_in,
)
from tfmatrix.secrets.states import OnlySecrets, holds_state, in_state, secrets_in_state
from tfmatrix.workspace.backend import state_place
from tfmatrix.workspace.surroundings import can_read_files, text_in
from tfmatrix.workspace.walk import REMOTE_FOLDER

_RUNS_PROGRAMS = frozenset({"external", "provisioner"})
_DOCUMENTATION = re.compile(r"(?i)\.(md|rst|png|jpe?g|svg)$|(^|/)(license|(case|matrix)\.ya?ml)$")
_READS = FILE_FUNCTIONS | {"local_file", "local_sensitive_file"}
_HAS_PARTS = re.compile(r'^\s*"?[\[{]|\n|\\n')  # a collection, or a text that may be a document
_SHORTEST_SEARCHED = 4


@dataclass
class Met:
    """Where something hidden was met in a cell."""

    variables: dict[str, set[str | None]] = field(default_factory=dict)  # each with its hidden keys
    files: set[str] = field(default_factory=set)  # from the tree's top, or from ~/
    whole_files: set[str] = field(default_factory=set)  # those of them of which nothing may be shown
    others: set[Literal["state", "environment", "answers", "step"]] = field(default_factory=set)


class Secrets:
    """What one cell must not show. All commands ask this one object."""

    def __init__(self, cell: Cell, marked: MarkedArguments | None = None, *, as_files: bool = False) -> None:
        """`marked` has what the cell's providers mark.

        With `as_files` its files are to be shown, read or not.
        """
        self._as_files = as_files
        self.cell = cell
        self.marked = marked or {}
        self._is_private = cell.hides == "private"
        self._met = Met()
        self._sources: dict[str, set[Source]] = defaultdict(set)  # by a configuration's digest
        self._keys: dict[str, set[str | None]] = defaultdict(set)  # the secret parts of each variable
        self._computed: set[str] = set()  # the types whose answers become part of a secret
        # What `inputs_from` hands on is secret if it is so afterwards, so the last step comes first.
        for step in reversed(cell.steps) if cell.hides != "nothing" else ():
            self._add_sources(step)

    @cached_property
    def exist(self) -> bool:
        """Whether anything is hidden: an input, or what an apply makes."""
        return self.are_given or bool(self.made_by_apply)

    @cached_property
    def are_given(self) -> bool:
        """Whether the cell's files and inputs hold anything hidden."""
        return self.cell.hides != "nothing" and self.replaced(Decoy("unlike", self._names)) != self.cell

    @property
    def are_declared(self) -> bool:
        """Whether a configuration marks or names a secret, with or without a value for it."""
        return any(self._sources.values())

    @cached_property
    def made_by_apply(self) -> set[str]:
        """The types whose secret attributes this cell's steps bring about."""
        if self.cell.hides == "nothing" or not any(changes_state(step) for step in self.cell.steps):
            return set()
        return self._computed | (self.marked.keys() & self._names)

    @property
    def met(self) -> Met:
        return self._met if self.are_given else Met()

    def sources(self, config: Configuration) -> set[Source]:
        return self._sources[config.digest]

    def secret_keys(self, variable: str) -> Keys:
        """The keys under which a variable's value is secret; None stands for all of it."""
        is_declared = any(variable in target.config.variables for target in self.cell.targets)
        return {None} if is_secret_name(variable) and not is_declared else self._keys.get(variable, ())

    def decoy(self, kind: DecoyKind) -> Decoy:
        choices = {} if kind in ("blank", "mark") else _choices(self.cell)
        return Decoy(kind, self._names, choices)

    def replaced(self, decoy: Decoy) -> Cell:
        """The cell with a decoy for all that is hidden."""
        cell = self._with_values_replaced(decoy)
        steps = [replace(step, command=self.in_command(step.command, decoy)) for step in cell.steps]
        has_others = steps != list(self.cell.steps)
        steps = [replace(s, stdin=s.stdin and self.in_stdin(s.stdin, decoy, has_others)) for s in steps]
        cell = replace(cell, steps=tuple(steps))
        return cell.map_inputs(lambda inputs: self._in_given_state(inputs, decoy, has_others))

    @cached_property
    def texts(self) -> set[str]:
        """Every hidden value, for a command that must look for them in text of its own making."""
        collector = Collector(names=self._names)
        if self.cell.hides != "nothing":
            self.replaced(collector)
        return collector.texts

    def in_variable(self, name: str, value: Any, decoy: Decoy, origin: Origin = "given") -> Any:
        return rewriting.in_value(value, self._hidden_keys(origin, name, json.dumps(value)), decoy)

    def in_flag(self, name: str, text: str, decoy: Decoy) -> str:
        """The value of a -var or of TF_VAR_name."""
        return rewriting.in_flag(text, self._hidden_keys("given", name, text), decoy)

    def in_environment(self, name: str, text: str, decoy: Decoy) -> str:
        if name.startswith("TF_VAR_"):
            return self.in_flag(name.removeprefix("TF_VAR_"), text, decoy)
        if words := words_in_environment(name, text):
            other = self._in_assignments(tuple(words), decoy)
            return text if list(other) == words else shlex.join(other)
        is_setting = name.startswith("TF_") and (name != "TF_WORKSPACE" or text == "default")
        is_private = self._is_private and not is_setting
        if is_private or is_secret_environment(name) or SECRET_TEXT.search(text):
            self._met.others.add("environment")
            return decoy.text(text)
        return text

    def in_command(self, words: tuple[str, ...], decoy: Decoy) -> tuple[str, ...]:
        """A step's words: its assignments, the ID that it imports, and any secret that it repeats."""
        command, others = Command.parse(words), list[str]()
        length = len(command.name.split())
        for argument in read_arguments(self._in_assignments(words, decoy)[length:]):
            other = argument.value
            if command.name == "import" and argument.flag is None and self._is_hidden_id(command, other):
                other = decoy.text(other)
            elif not argument.assignment:
                other = self._without_values(other, decoy)
            if other != argument.value:
                self._met.others.add("step")
            others += argument.words(other)
        return (*words[:length], *others)

    def in_stdin(self, text: str, decoy: Decoy, has_others: bool = False) -> str:
        """A state for `state push`, or expressions for `console`."""
        source = text.encode(errors="replace")
        if '"lineage"' in text:
            return self._in_state(source, decoy, is_private=self._is_private, has_others=has_others).decode()
        marked = read_expression(source).marked
        leaves = [
            leaf.moved(start) for start, end in marked for leaf in read_expression(source[start:end]).leaves
        ]
        leaves = [leaf for leaf in leaves if leaf.kind not in ("key", "word")]
        if leaves:
            text = rewriting.in_source(source, leaves, decoy).decode(errors="replace")
        return self._without_values(text, decoy)

    def in_stub(self, name: str, answer: Mapping[str, Any], decoy: Decoy, origin: Origin = "given") -> Any:
        if origin == "made_up":
            return answer
        is_whole = type_of(name) in self._computed or (self._is_private and origin == "given")
        keys = {*self.marked.get(type_of(name), ()), *secret_names_in(json.dumps(answer))}
        other = {}
        for key, value in answer.items():
            other[key] = rewriting.in_value(value, {None} if is_whole or key in keys else keys, decoy)
        return other

    # What is secret

    def _add_sources(self, step: Step) -> None:
        config = step.target.config
        if config.digest not in self._sources:
            marked = secret_sources(config, self.marked, named_arguments=self.cell.hides != "marked")
            self._sources[config.digest] = set(marked)
            if self._is_private and (ignored := set(filter(is_config, config.untracked or ()))):
                self._sources[config.digest].update(written_in(graph_of(config), ignored))
        found = self._sources[config.digest]
        if starts := self._printed_secrets(step):
            found |= made_of(*starts)
        for source in found:
            if isinstance(source, RootVariable):
                self._keys[source.name].add(source.key)
            elif isinstance(source, Computed):
                self._computed.add(source.declaration.type)

    def _printed_secrets(self, step: Step) -> tuple[Graph, list[Site]] | None:
        """What a plan would hide by itself, and this step prints or hands on."""
        config, is_producer = step.target.config, step.role == "inputs_from"
        prints = step.reads.stdout or step.stdin or self._as_files
        if not (is_producer or (prints and "sensitive" in config.words)):
            return None
        graph, starts = graph_of(config), list[Site]()
        if step.stdin and step.command[0] == "console":
            graph, expression = graph.with_expression(step.stdin.encode(errors="replace"))
            starts += marked_by_call(graph, expression)
        for name in [*marked_outputs(graph), *(self._keys if is_producer else ())]:
            starts += graph.output_sites(name)
        return graph, starts

    @cached_property
    def _names(self) -> frozenset[str]:
        first, *others = (target.config.words for target in self.cell.targets)
        return first.union(*others) if others else first

    def _hidden_keys(self, origin: Origin, name: str, written: str) -> Keys:
        """The keys under which a variable's value is hidden. Asking notes that the variable has some."""
        if origin == "made_up":
            return ()
        is_whole = (self._is_private and origin == "given") or SECRET_TEXT.search(written)
        keys: set[str | None] = {None} if is_whole else set(self.secret_keys(name))
        if _HAS_PARTS.search(written):
            keys |= secret_names_in(written)
        if keys:
            self._met.variables.setdefault(name, set()).update(keys)
        return keys

    def _is_hidden_id(self, command: Command, word: str) -> bool:
        """Whether a word is the ID of an `import`, and private, or that of a type like `random_password`."""
        if len(command.operands) != 2 or word != command.operands[1]:
            return False
        kind = "".join(without_instance_keys(command.operands[0]).split(".")[-2:-1])
        is_secret = is_secret_type(kind) or kind in self._computed or bool(SECRET_TEXT.search(word))
        return self._is_private or is_secret

    # Decoys in each place

    def _with_values_replaced(self, decoy: Decoy) -> Cell:
        cell = self.cell.map_configs(lambda config: self._in_config(config, decoy))
        return cell.map_inputs(lambda inputs: self._in_inputs(inputs, decoy))

    @cached_property
    def _values(self) -> list[str]:
        """The hidden values that a step's own text could repeat, the longest first."""
        collector = Collector(names=self._names)
        self._with_values_replaced(collector)
        for step in self.cell.steps:
            self._in_assignments(step.command, collector)
        # A name of the configuration is no secret, even where a value is spelt like it.
        texts = {text.strip() for text in collector.texts} - self._declared_names
        return sorted((text for text in texts if len(text) >= _SHORTEST_SEARCHED), key=len, reverse=True)

    @cached_property
    def _declared_names(self) -> set[str]:
        graphs = (graph_of(target.config) for target in self.cell.targets)
        return {name for graph in graphs for _, address in graph.declarations for name in address.split(".")}

    def _without_values(self, text: str, decoy: Decoy) -> str:
        for value in self._values if len(text) >= _SHORTEST_SEARCHED else ():
            if value in text:
                text = text.replace(value, decoy.text(value))
        return text

    def _in_assignments(self, words: tuple[str, ...], decoy: Decoy) -> tuple[str, ...]:
        def other(flag: str, name: str, text: str) -> str:
            if flag == "var":
                return self.in_flag(name, text, decoy)
            is_hidden = self._is_private or is_secret_name(name) or SECRET_TEXT.search(text)
            return decoy.text(text) if is_hidden else text

        return with_assigned(words, other)

    def _in_config(self, config: Configuration, decoy: Decoy) -> Configuration:
        leaves: dict[str, list[Leaf]] = defaultdict(list)
        for source in self.sources(config):
            if isinstance(source, Written) and source.file in config.tree:
                leaves[behind_links(config.tree, source.file)].append(source.leaf)
        changed = {
            path: rewriting.in_source(config.tree[path].data, own, decoy) for path, own in leaves.items()
        }
        variable_files = self._variable_files(config)
        for path, entry in config.tree.items():
            origin: Origin = "given" if path in (config.untracked or ()) else "committed"
            if entry.kind in ("link", "folder") or path.startswith(REMOTE_FOLDER):
                continue
            if path in variable_files:
                changed[path] = self._in_variable_file(path, entry.data, decoy, origin)
            elif is_test_or_mock(path):
                keys = partial(self._hidden_keys, origin)
                is_run = self._as_files or any(step.command[0] == "test" for step in self.cell.steps)
                changed[path] = (
                    rewriting.in_test_file(path, entry.data, keys, decoy) if is_run else entry.data
                )
            elif is_state(path) or path == self._state_of(config):
                changed[path] = self._in_state(entry.data, decoy, is_private=self._is_private)
            elif not is_code(path) and (self._as_files or self._may_be_read(config, path)):
                changed[path] = self._in_file(config, path, entry.data, decoy, origin)
        config = config.with_files(changed)
        return (
            self._with_other_names(config, decoy)
            if self._is_private and "fileset" in config.words
            else config
        )

    def _with_other_names(self, config: Configuration, decoy: Decoy) -> Configuration:
        """The configuration with a decoy for the name of each private file that only `fileset` could find."""
        tree = dict(config.tree)
        for path in sorted(config.untracked or ()):
            folder, name = posixpath.split(path)
            if not (name in self._spelt or is_code(name) or is_variable_file(name)):
                stem, dot, suffix = name.partition(".")
                tree[joined(folder, decoy.word(stem) + dot + suffix)] = tree.pop(path)
                self._met.files.add(path)
        return replace(config, tree=tree)

    def _in_inputs(self, inputs: Inputs, decoy: Decoy) -> Inputs:
        var_files = []
        for number, (name, data) in enumerate(inputs.var_files):
            origin = inputs.origin("var_file", str(number))
            var_files.append((name, self._in_variable_file(name, data, decoy, origin)))
        flags = map(assignment, inputs.var_flags)
        # Nothing tells which reply a secret attribute comes from.
        may_be_secret = self._computed or self.marked.keys() & self.cell.main.config.data_sources
        in_body = rewriting.in_reply if may_be_secret else rewriting.in_data_file
        replies = tuple(replace(reply, body=in_body(reply.body, decoy)) for reply in inputs.cloud.replies)
        other = replace(
            inputs,
            vars={n: self.in_variable(n, v, decoy, inputs.origin("var", n)) for n, v in inputs.vars.items()},
            var_flags=tuple(f"{name}={self.in_flag(name, text, decoy)}" for name, text in flags),
            var_files=tuple(var_files),
            env={name: self.in_environment(name, text, decoy) for name, text in inputs.env.items()},
            files={place: self._in_fixture(inputs, place, decoy) for place in inputs.files},
            stubs={n: self.in_stub(n, a, decoy, inputs.origin("stub", n)) for n, a in inputs.stubs.items()},
            cloud=replace(inputs.cloud, replies=replies),
        )
        if (other.stubs, other.cloud) != (inputs.stubs, inputs.cloud):
            self._met.others.add("answers")
        return other

    def _in_fixture(self, inputs: Inputs, place: str, decoy: Decoy) -> bytes:
        config, data, origin = self.cell.main.config, inputs.files[place], inputs.origin("file", place)
        if origin == "made_up":
            return data
        if is_variable_file(place) or place in self._flag_values("var-file"):
            return self._in_variable_file(place, data, decoy, origin)
        if is_state(place):
            return self._in_state(data, decoy, is_private=self._is_private)
        path = place if place.startswith("~/") else joined(config.root, place)
        return self._in_file(config, path, data, decoy, origin)

    def _in_variable_file(self, name: str, data: bytes, decoy: Decoy, origin: Origin) -> bytes:
        return rewriting.in_variable_file(name, data, partial(self._hidden_keys, origin), decoy)

    def _in_file(self, config: Configuration, path: str, data: bytes, decoy: Decoy, origin: Origin) -> bytes:
        """A file that a function, a provider or a program may read."""
        names = _with_links_to(config, path)
        reads = (source for source in self.sources(config) if isinstance(source, FileRead))
        is_marked = any(read.may_be(name) for read in reads for name in names)
        if is_variable_file(path) and not is_marked:
            return self._in_variable_file(path, data, decoy, origin)
        is_private = self._is_private and origin == "given"
        if holds_state(data) and not is_marked:
            other = self._in_state(data, decoy, is_private=is_private)
        elif is_marked or is_secret_file(path) or is_private:
            other = rewriting.in_whole_file(data, decoy)
            self._met.whole_files.update(names)
        else:
            other = rewriting.in_data_file(data, decoy)
        if other != data:
            self._met.files.update(names)
        return other

    def _in_given_state(self, inputs: Inputs, decoy: Decoy, has_others: bool) -> Inputs:
        if not inputs.state:
            return inputs
        state = self._in_state(inputs.state, decoy, is_private=self._is_private, has_others=has_others)
        return replace(inputs, state=state)

    def _in_state(self, data: bytes, decoy: Decoy, *, is_private: bool, has_others: bool = False) -> bytes:
        """A state with decoys.

        Nothing tells which values were computed from a secret, so one hides them all.
        """
        found = secrets_in_state(data, self.marked, self._computed)
        if not (found or is_private or has_others):
            return data
        self._met.others.add("state")
        if self.cell.hides != "marked":
            return in_state(data, decoy)
        secrets = found.union(self._values if has_others else ())
        return in_state(data, OnlySecrets(decoy.kind, secrets=secrets, inner=decoy))

    # Which files are what

    def _state_of(self, config: Configuration) -> str | None:
        place = state_place(graph_of(config).modules[config.root]) if config.backend == "local" else None
        return place and joined(config.root, place)

    def _variable_files(self, config: Configuration) -> set[str]:
        """Those in the configuration's own tree that the engine reads."""
        paths = [joined(config.root, file) for file in self._flag_values("var-file")]
        paths += [
            joined(config.root, file) for file in self._flag_values("backend-config") if "=" not in file
        ]
        folders = {joined(config.root, name) for name in (".", "tests", *self._flag_values("test-directory"))}
        paths += [path for path in config.tree if is_loaded_unasked(path) and folder_of(path) in folders]
        return {behind_links(config.tree, path) for path in paths}

    def _flag_values(self, flag: str) -> Iterator[str]:
        """What any step gives for a flag, on its command line or through the environment."""
        for step in self.cell.steps:
            words = [word for entry in step.inputs.env.items() for word in words_in_environment(*entry)]
            yield from (a.value for a in read_arguments([*words, *step.command]) if a.flag == flag)

    def _may_be_read(self, config: Configuration, path: str) -> bool:
        """Whether a file may be an input: a call may read it, a program runs, or its name is spelt."""
        if not can_read_files(config):
            return False
        names = _with_links_to(config, path)
        reads = graph_of(config).file_reads if config.words & _READS else ()
        if any(read.path in names for read in reads):
            return True
        if _DOCUMENTATION.search(path):
            return False
        if config.words & _RUNS_PROGRAMS or any(read.may_be(name) for read in reads for name in names):
            return True
        return any(posixpath.basename(name) in self._spelt for name in names)

    @cached_property
    def _spelt(self) -> str:
        """The text of the cell's code and inputs."""
        texts = []
        for target in self.cell.targets:
            files = target.config.tree.items()
            own = {path: entry for path, entry in files if is_code(path) or is_variable_file(path)}
            texts.append(text_in(own))
        return "\n".join([*texts, *map(given_text, self.cell.steps)])


def changes_state(step: Step) -> bool:
    command = Command.parse(step.command)
    return command.traits.changes or command.name in ("import", "refresh", "state push")


def _with_links_to(config: Configuration, path: str) -> list[str]:
    links = (other for other, entry in config.tree.items() if entry.kind == "link")
    return [path, *(link for link in links if behind_links(config.tree, link) == path)]


def _choices(cell: Cell) -> dict[str, tuple[str, ...]]:
    """For each key of a table in the code, the other keys of that table."""
    choices: dict[str, tuple[str, ...]] = {}
    for target in cell.targets:
        graph = graph_of(target.config)
        holders = graph.of_kind("local", "variable")
        tables = [placed.value for declared in holders for placed in declared.arguments.values()]
        for table in tables:
            tables += [item for item in table.items.values() if item.items]
            for key in table.items if table.text.startswith("{") else ():
                choices.setdefault(key, tuple(other for other in table.items if other != key))
    return choices
