"""The inputs that a folder gets besides the user's, and whether they may explain an error."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tfmatrix.check import evidence
from tfmatrix.check.addresses import is_example
from tfmatrix.check.folders import Folder
from tfmatrix.check.inputs import found
from tfmatrix.check.inputs.invented import Inventor
from tfmatrix.check.inputs.provider_blocks import with_provider_blocks
from tfmatrix.check.inputs.references import References
from tfmatrix.check.inputs.unknowns import Leaf, with_unknowns
from tfmatrix.check.inputs.variables import Variable, variables_of
from tfmatrix.check.options import Options
from tfmatrix.hcl.constants import file_values, is_whole
from tfmatrix.matrix.input_flags import read_file
from tfmatrix.matrix.modules import modules_of
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.results import Diagnostic, Result
from tfmatrix.model.steps import Inputs
from tfmatrix.model.stub_names import ALL_THE_REST, REMOTE_STATE, type_of
from tfmatrix.model.toolchain import short_name

# No value mends these.
_ABOUT_THE_CODE = re.compile(
    r"Call to unknown function|Unsupported (argument|block type)|Invalid (resource type|data source)"
    r"|Reference to undeclared|(Too many|Not enough) function arguments"
)
# The engine raises these as it evaluates an expression. The rest come from providers.
_ABOUT_AN_EXPRESSION = re.compile(
    r"Invalid (function argument|index|operand|template|count arg|for_each arg|dynamic for_each|value for)"
    r"|Error in function call|Attempt to |Iteration over|Operation failed|Inconsistent conditional"
    r"|Null condition|Unsupported attribute|Incorrect (attribute value|condition) type|Invalid expanding"
    r"|(Resource|Module output value) \w+condition failed|Output refers to sensitive"
)
_REMOTE_OUTPUT = re.compile(rf'{REMOTE_STATE}\.[\w-]+(?:\[[^\]]*\])?\.outputs(?:\.|\[")([\w-]+)')


@dataclass(frozen=True)
class Guess:
    """One attempt at a folder's inputs."""

    values: Mapping[str, Any] = field(default_factory=dict)
    found_in: Mapping[str, Path] = field(default_factory=dict)  # the other values are made up
    unknown: frozenset[Leaf] = frozenset()
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def made_up(self) -> list[str]:
        return sorted(self.values.keys() - self.found_in.keys())

    def with_value(self, name: str, value: Any, file: Path | None = None) -> "Guess":
        bare = self.without(name)
        return replace(
            bare,
            values={**bare.values, name: value},
            found_in={**bare.found_in, **({name: file} if file else {})},
        )

    def without(self, name: str) -> "Guess":
        return replace(
            self,
            values={key: value for key, value in self.values.items() if key != name},
            found_in={key: file for key, file in self.found_in.items() if key != name},
            unknown=frozenset(leaf for leaf in self.unknown if leaf[0] != name),
        )


class Guesser:
    """Knows one folder's variables, and what the user and the repository give for them."""

    def __init__(self, folder: Folder, given: Inputs, options: Options) -> None:
        self.folder = folder
        self.clouds = tuple(map(short_name, folder.providers))
        self.is_example = folder.role == "example" or is_example(folder.path)
        self._options = options
        self._configs: dict[object, Configuration] = {}
        loaded = [
            (file.name, read_file(file))
            for file in sorted(folder.path.iterdir())
            if found.LOADED_BY_ENGINE.fullmatch(file.name) and file.is_file()
        ]
        public = found.committed(folder.path) if loaded and self.is_example else None
        has_real_file = any(name not in (public or ()) for name, _ in loaded)
        self.has_real_inputs = bool(
            given.var_flags or given.var_files or given.env or given.files or has_real_file
        )
        from_user = {name for file in given.var_files for name in file_values(*file)}
        from_user |= {flag.partition("=")[0] for flag in given.var_flags}
        from_user |= {name.removeprefix("TF_VAR_") for name in given.env if name.startswith("TF_VAR_")}
        kept = {
            name: options.settings.vars[name]
            for name in sorted(folder.variables - from_user)
            if name in options.settings.vars
        }
        self._given = replace(given, vars=kept, private=self.has_real_inputs and not options.show_values)
        settled = {*from_user, *kept, *(name for file in loaded for name in file_values(*file))}
        self.variables = {
            name: v for name, v in variables_of(folder.calls[()]).items() if name not in settled
        }

    @cached_property
    def references(self) -> References:
        return References(self.folder.calls)

    def first(self) -> Guess:
        """An example takes all that its first variable file sets; otherwise defaults stay."""
        guess = Guess()
        for own in self._own_files[:1] if self.is_example else ():
            for name in sorted(own.values.keys() & self.variables.keys()):
                if is_whole(own.values[name]):
                    guess = guess.with_value(name, own.values[name], own.file)
        for name, variable in self.variables.items():
            if variable.required and name not in guess.values:
                guess = guess.with_value(name, *next(self.candidates(variable)))
        return guess

    def candidates(self, variable: Variable) -> Iterator[tuple[Any, Path | None]]:
        """Each with its file, if all of it stands there."""
        inventor, name = Inventor(variable, self.clouds), variable.name
        kept = [(f.values[name], f.file) for f in self._found if f.values.get(name) not in (None, "")]
        yield from ((value, file) for value, file in kept if is_whole(value))
        partial = [value for value, _ in kept if isinstance(value, dict | list) and not is_whole(value)]
        yield from ((inventor.completed(value, variable.kind, name), None) for value in partial[:1])
        yield from ((value, None) for value in inventor.values())

    def inputs(self, guess: Guess) -> Inputs:
        given = self._given
        values = {**dict(sorted(guess.values.items())), **given.vars}
        stubs = {ALL_THE_REST: {}, **self._remote_state, **self.own_stubs}
        files = {**guess.files, **given.files}
        return replace(
            given, vars=values, made_up=frozenset([*values, *guess.files]), files=files, stubs=stubs
        )

    def config(self, guess: Guess, config: Configuration, *, with_tofu: bool) -> Configuration:
        """The copy, with what the guess and a caller would add to it."""
        key = id(config), guess.unknown
        if key not in self._configs:
            root = modules_of(config, with_tofu=with_tofu)[()]
            config = with_provider_blocks(config, root)
            self._configs[key] = (
                with_unknowns(config, root, self.variables, guess.unknown) if guess.unknown else config
            )
        return self._configs[key]

    @property
    def own_stubs(self) -> dict[str, Mapping[str, Any]]:
        return {**self._options.settings.stubs, **self._given.stubs}

    def suspects(self, guess: Guess, error: Diagnostic) -> list[str]:
        """The variables behind an error whose values nobody chose for this run. An example chose its own."""
        if _ABOUT_THE_CODE.match(error.summary):
            return []

        def is_open(variable: Variable) -> bool:
            if variable.name in guess.values:
                return not (self.is_example and variable.name in guess.found_in)
            return variable.default == "" if self.is_example else variable.has_blank_default

        names = self.references.of_error(error).variables
        return [name for name in names if name in self.variables and is_open(self.variables[name])]

    def explains(self, guess: Guess, result: Result) -> bool:
        """Whether a plan that fails everywhere may lack only inputs or its surroundings."""
        return result.outcome == "fail" and all(
            evidence.missing_file(error)
            or evidence.is_in_added_file(error)
            or (result.step == "plan" and (self.suspects(guess, error) or _needs_surroundings(error)))
            or self._rests_on_stand_ins(guess, result, error)
            for error in evidence.errors(result)
        )

    def excuses(self, guess: Guess, result: Result) -> bool:
        """Whether a version's failure may come from a placeholder, where another version got further.

        A blank default is one only to a provider: to an expression it is a value that callers really pass.
        """

        def is_excused(error: Diagnostic) -> bool:
            if error.summary == "Unsupported attribute":  # the other version had it, with the same values
                return False
            names = set(self.suspects(guess, error)) - guess.found_in.keys()
            if _ABOUT_AN_EXPRESSION.match(error.summary):
                names &= guess.values.keys()
            return bool(names) or self._rests_on_stand_ins(guess, result, error)

        return (
            result.outcome == "fail"
            and result.step == "plan"
            and all(map(is_excused, evidence.errors(result)))
        )

    def _rests_on_stand_ins(self, guess: Guess, result: Result, error: Diagnostic) -> bool:
        if result.step != "plan" or _ABOUT_THE_CODE.match(error.summary):
            return False
        answered = {type_of(stub) for stub in (*result.stubs, *result.made_up)}
        if not self.folder.real_file(error) and not self.references.of_error(error).argument:
            return bool(answered or guess.made_up)
        return not answered.isdisjoint(self.references.of_error(error).data_sources)

    @cached_property
    def _own_files(self) -> list[found.Found]:
        return found.own_files(self.folder.path, is_example=self.is_example)

    @cached_property
    def _found(self) -> list[found.Found]:
        called = [] if self.is_example else found.in_examples(self.folder, self._options.settings.address)
        return [*self._own_files, *called, *found.in_tests(self.folder)]

    @cached_property
    def _remote_state(self) -> dict[str, Mapping[str, Any]]:
        """It has no schema to make an answer from, so each output that is read gets a value by its name."""
        if REMOTE_STATE not in self.folder.with_tofu.data_sources or self._given.state:
            return {}
        sources = (source for module in self.folder.calls.values() for source in module.files.values())
        names = sorted(set(_REMOTE_OUTPUT.findall(b"\n".join(sources).decode(errors="replace"))))
        variables = (Variable(name, "dynamic", True, None, "", ()) for name in names)
        return {
            REMOTE_STATE: {"outputs": {v.name: next(Inventor(v, self.clouds).values()) for v in variables}}
        }


def _needs_surroundings(error: Diagnostic) -> bool:
    """A provider that cannot be set up, or cannot read, may lack a program, a file or a service."""
    from_provider = not (_ABOUT_THE_CODE.match(error.summary) or _ABOUT_AN_EXPRESSION.match(error.summary))
    in_block = (error.context or "").startswith(("data ", "provider ", "ephemeral ", "import"))
    return from_provider and (in_block or (not error.context and "provider" in error.message.lower()))
