"""The inputs that a folder gets besides the user's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tfmatrix.check.inputs import found
from tfmatrix.check.inputs.found import Found
from tfmatrix.check.inputs.invented import Inventor
from tfmatrix.check.inputs.unknowns import Part, with_unknowns
from tfmatrix.check.inputs.variables import Variable, variables_of
from tfmatrix.engine.commands import assignment, read_arguments, words_in_environment
from tfmatrix.files import read_file
from tfmatrix.hcl.constants import is_whole, variable_values
from tfmatrix.hcl.file_kinds import is_loaded_unasked
from tfmatrix.hcl.graph import Graph
from tfmatrix.hcl.modules import Module
from tfmatrix.matrix.folders import Folder
from tfmatrix.matrix.own_calls import is_example
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.steps import InputKind, Inputs, Origin
from tfmatrix.model.stub_names import ALL_THE_REST, REMOTE_STATE
from tfmatrix.model.toolchain import short_name
from tfmatrix.spec.check import CheckSpec
from tfmatrix.workspace.layout import PROVIDERS_FILE

_REQUIRED_SETTINGS = {"hashicorp/azurerm": "  features {}\n"}


@dataclass(frozen=True)
class Chosen:
    """A value for one variable."""

    value: Any
    source: Found | None = None  # the file that some of it comes from
    is_as_found: bool = False  # all of it does


@dataclass(frozen=True)
class Guess:
    """One attempt at a folder's inputs."""

    choices: Mapping[str, Chosen] = field(default_factory=dict)
    unknown: frozenset[Part] = frozenset()
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def values(self) -> dict[str, Any]:
        return {name: choice.value for name, choice in self.choices.items()}

    @property
    def found_in(self) -> dict[str, Path]:
        return {name: c.source.file for name, c in self.choices.items() if c.source and c.is_as_found}

    @property
    def made_up(self) -> list[str]:
        """The variables whose values are made up, wholly or in part."""
        return sorted(name for name, choice in self.choices.items() if not choice.is_as_found)

    def with_choice(self, name: str, choice: Chosen) -> "Guess":
        bare = self.without(name)
        return replace(bare, choices={**bare.choices, name: choice})

    def with_changed(self, name: str, value: Any) -> "Guess":
        """The guess with a value that is made from the one that it had."""
        return self.with_choice(name, Chosen(value, self.choices[name].source))

    def without(self, name: str) -> "Guess":
        choices = {other: choice for other, choice in self.choices.items() if other != name}
        return replace(
            self, choices=choices, unknown=frozenset(part for part in self.unknown if part[0] != name)
        )


class Guesser:
    """Knows one folder's variables, and what the user and the repository give for them."""

    def __init__(self, folder: Folder, given: Inputs, settings: CheckSpec) -> None:
        self.folder = folder
        self.clouds = tuple(map(short_name, folder.providers))
        self.is_example = folder.role == "example" or is_example(folder.path)
        self.graph = Graph(folder.calls.values(), folder.plain.root, folder.with_tofu.tree)
        self._given = given
        self._settings = settings
        self._configs: dict[tuple[str, bool, frozenset[Part]], Configuration] = {}
        from_user = {name for file in given.var_files for name in variable_values(*file)}
        from_user |= {assignment(flag)[0] for flag in given.var_flags}
        from_user |= {name.removeprefix("TF_VAR_") for name in given.env if name.startswith("TF_VAR_")}
        from_user |= set(_set_by_arguments(given, folder))
        self._kept = {
            name: settings.vars[name]
            for name in sorted(folder.variables - from_user)
            if name in settings.vars
        }
        settled = {*from_user, *self._kept}
        for file in folder.path.iterdir():
            if is_loaded_unasked(file.name) and file.is_file():
                settled.update(variable_values(file.name, read_file(file)))
        self.variables = {name: v for name, v in variables_of(self.graph).items() if name not in settled}

    def first(self) -> Guess:
        """The first guess.

        An example takes all that its first variable file sets; otherwise defaults stay.
        """
        guess = Guess()
        for own in self._own_files[:1] if self.is_example else ():
            for name in sorted(own.values.keys() & self.variables.keys()):
                if is_whole(own.values[name]):
                    guess = guess.with_choice(name, Chosen(own.values[name], own, is_as_found=True))
        for name, variable in self.variables.items():
            if variable.required and name not in guess.choices:
                guess = guess.with_choice(name, next(self.candidates(variable)))
        return guess

    def candidates(self, variable: Variable) -> Iterator[Chosen]:
        """Values to try: those that were found, then one that was found in part, then invented ones."""
        inventor, name = Inventor(self.clouds, variable), variable.name
        kept = [(one.values[name], one) for one in self._found if one.values.get(name) not in (None, "")]
        yield from (Chosen(value, source, is_as_found=True) for value, source in kept if is_whole(value))
        in_part = [
            (value, source)
            for value, source in kept
            if isinstance(value, dict | list) and not is_whole(value)
        ]
        for value, source in in_part[:1]:
            yield Chosen(inventor.completed(value, variable.kind, name), source)
        yield from map(Chosen, inventor.values())

    def inputs(self, guess: Guess) -> Inputs:
        """The user's inputs, with the guess, the repository's settings and made-up answers beneath them."""
        given, made_up_stubs = self._given, {ALL_THE_REST: {}, **self._remote_state}
        origins: dict[tuple[InputKind, str], Origin] = {}
        for name, choice in guess.choices.items():
            origins["var", name] = choice.source.origin if choice.source else "made_up"
        origins |= {("var", name): "committed" for name in self._kept}
        origins |= {("file", place): "made_up" for place in guess.files.keys() - given.files.keys()}
        origins |= {("stub", name): "made_up" for name in made_up_stubs.keys() - self.own_stubs.keys()}
        origins |= {("stub", name): "committed" for name in self._settings.stubs.keys() - given.stubs.keys()}
        return replace(
            given,
            vars={**dict(sorted(guess.values.items())), **self._kept},
            files={**guess.files, **given.files},
            stubs={**made_up_stubs, **self.own_stubs},
            origins={**origins, **given.origins},
        )

    def config(self, guess: Guess, config: Configuration, *, with_tofu: bool) -> Configuration:
        """The copy, with what the guess and a caller would add to it."""
        key = config.digest, with_tofu, guess.unknown
        if key not in self._configs:
            root = Module.in_tree(config.tree, config.root, with_tofu=with_tofu)
            config = with_provider_blocks(config, root)
            self._configs[key] = (
                with_unknowns(config, root, self.variables, guess.unknown) if guess.unknown else config
            )
        return self._configs[key]

    @property
    def own_stubs(self) -> dict[str, Mapping[str, Any]]:
        return {**self._settings.stubs, **self._given.stubs}

    @cached_property
    def _own_files(self) -> list[Found]:
        return found.own_files(self.folder.path, is_example=self.is_example)

    @cached_property
    def _found(self) -> list[Found]:
        called = [] if self.is_example else found.in_examples(self.folder, self._settings.address)
        return [*self._own_files, *called, *found.in_tests(self.folder)]

    @cached_property
    def _remote_state(self) -> dict[str, Mapping[str, Any]]:
        """A stub for remote states.

        They have no schema, so each output that is read gets a value by its name.
        """
        if REMOTE_STATE not in self.folder.with_tofu.data_sources or self._given.state:
            return {}
        names = set()
        for reference in (one for folder in self.graph.modules for one in self.graph.references(folder)):
            if reference.names[:2] == ("data", REMOTE_STATE) and "outputs" in reference.attributes[:-1]:
                names.add(reference.attributes[reference.attributes.index("outputs") + 1])
        variables = (Variable(name, "dynamic", True, None, "", ()) for name in sorted(names))
        return {
            REMOTE_STATE: {"outputs": {v.name: next(Inventor(self.clouds, v).values()) for v in variables}}
        }


def with_provider_blocks(config: Configuration, root: Module) -> Configuration:
    """The configuration with the provider blocks that a caller would have to write."""
    packages = {package.rpartition("/")[2]: package for package in config.providers} | root.providers
    wanted: list[tuple[str, ...]] = [(name,) for name in packages if packages[name] in _REQUIRED_SETTINGS]
    for _, block in root.settings("required_providers"):
        for entry in block.attributes.values():
            if aliases := entry.items.get("configuration_aliases"):
                wanted += re.findall(r"([\w-]+)\.([\w-]+)", " ".join(a.text for a in aliases.items.values()))
    present, text = root.merged("provider"), ""
    for name, *alias in (key for key in dict.fromkeys(wanted) if key not in present):
        body = "".join(f'  alias = "{own}"\n' for own in alias)
        body += _REQUIRED_SETTINGS.get(packages.get(name, ""), "")
        text += f'provider "{name}" {{\n{body}}}\n'
    return config.with_files({root.path(PROVIDERS_FILE): text.encode()}) if text else config


def _set_by_arguments(given: Inputs, folder: Folder) -> Iterator[str]:
    """The variables that the environment sets through TF_CLI_ARGS."""
    for argument in read_arguments(
        word for entry in given.env.items() for word in words_in_environment(*entry)
    ):
        if argument.flag == "var":
            yield assignment(argument.value)[0]
        elif argument.flag == "var-file" and (file := folder.path / argument.value).is_file():
            yield from variable_values(file.name, read_file(file))
