"""Whether an error is the module's own, or may come from an input that nobody chose.

The rule: follow the error's line back through the reference graph, and see what it reaches.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from tfmatrix.check.inputs.guess import Guess, Guesser
from tfmatrix.compare.evidence import is_in_added_file, missing_file
from tfmatrix.engine.phrases import ABOUT_AN_EXPRESSION, ABOUT_THE_CODE, OTHER_PLACE
from tfmatrix.hcl.blocks import Block
from tfmatrix.hcl.graph import REPEATS, Computed, Declared, RootVariable, Site, Vertex
from tfmatrix.model.results import CellRun, Diagnostic, Result
from tfmatrix.model.stub_names import type_of
from tfmatrix.model.tree import joined

# invented:     it reaches a value or an answer that tfmatrix made up
# unchosen:     it reaches only a value from elsewhere in the repository, or a blank default
# surroundings: it lacks a file, a program or a service
# code:         none of these
Cause = Literal["invented", "unchosen", "surroundings", "code"]


@dataclass
class Reached:
    """What some expressions depend on."""

    variables: dict[str, int] = field(default_factory=dict)  # the root's, and how many references away
    data_sources: set[str] = field(default_factory=set)  # types
    near: str = ""  # the text of the expressions themselves
    far: str = ""  # and of all that they refer to
    argument: str = ""  # the one that the error is about
    variable: str = ""  # the one in whose own block the error stands


class Blame:
    """Judges the errors of one folder."""

    def __init__(self, guesser: Guesser) -> None:
        self._guesser = guesser
        self._graph = guesser.graph
        self._reached: dict[Diagnostic, Reached] = {}

    def lacks_only_inputs(self, guess: Guess, run: CellRun) -> bool:
        """Whether a failure that every version shares may be no fault of the module."""
        return run.result.outcome == "fail" and "code" not in self._causes(guess, run)

    def is_from_invented(self, guess: Guess, run: CellRun) -> bool:
        """Whether a version's failure may come from a made-up value that another version took."""
        # The other version had the attribute, with the same values.
        if any(error.summary == "Unsupported attribute" for error in run.seen.errors):
            return False
        fails_plan = (run.result.outcome, run.result.step) == ("fail", "plan")
        return fails_plan and self._causes(guess, run) <= {"invented"}

    def suspects(self, guess: Guess, error: Diagnostic) -> list[str]:
        """The variables behind an error whose values nobody chose for this run. An example chose its own."""
        if ABOUT_THE_CODE.match(error.summary):
            return []
        variables, is_example = self._guesser.variables, self._guesser.is_example

        def is_unchosen(name: str) -> bool:
            if name in guess.choices:
                return not (is_example and guess.choices[name].is_as_found)
            return variables[name].default == "" if is_example else variables[name].has_blank_default

        return [name for name in self.reached_by(error).variables if name in variables and is_unchosen(name)]

    def reached_by(self, error: Diagnostic) -> Reached:
        if error not in self._reached:
            self._reached[error] = self._reached_by(error)
        return self._reached[error]

    def reached_by_repeats(self) -> Reached:
        """What decides how many instances the root's resources and modules have."""
        blocks = self._graph.in_root("resource", "module")
        return self._follow([site for declared in blocks for site in self._graph.sites(declared, REPEATS)])

    def _causes(self, guess: Guess, run: CellRun) -> set[Cause]:
        return {self._cause(guess, run.result, error) for error in run.seen.errors}

    def _cause(self, guess: Guess, result: Result, error: Diagnostic) -> Cause:
        if result.step == "plan" and not ABOUT_THE_CODE.match(error.summary):
            suspects = self.suspects(guess, error)
            is_providers = not ABOUT_AN_EXPRESSION.match(error.summary)
            # To an expression a blank default is a value that callers really pass; to a provider it is none.
            blanks = [name for name in suspects if is_providers and name not in guess.choices]
            if blanks or set(suspects) & set(guess.made_up) or self._reaches_a_stand_in(guess, result, error):
                return "invented"
            if suspects:
                return "unchosen"
            if is_providers and _is_from_set_up_or_read(error):
                return "surroundings"
        return "surroundings" if missing_file(error) or is_in_added_file(error) else "code"

    def _reaches_a_stand_in(self, guess: Guess, result: Result, error: Diagnostic) -> bool:
        answered = {type_of(stub) for stub in (*result.stubs, *result.made_up)}
        reached = self.reached_by(error)
        if not self._guesser.folder.real_file(error) and not reached.argument:  # it has no line to follow
            return bool(answered or guess.made_up)
        return not answered.isdisjoint(reached.data_sources)

    def _reached_by(self, error: Diagnostic) -> Reached:
        # An error about a variable's value may lie in a variable file, and name its block in its text.
        places = [(error.file or "", error.line or 0), *OTHER_PLACE.findall(error.message)]
        starts: list[Vertex] = []
        argument = variable = ""
        for file, line in places:
            path = joined(self._graph.root, file)
            for declared, block in self._graph.at_line(path, int(line)):
                if declared.kind == "variable":
                    variable = variable or declared.name
                    starts += self._graph.variable(declared.folder, declared.name)
                    starts += self._graph.all_sites(declared)
                else:
                    named = self._graph.arguments_at_line(path, int(line))
                    named = named or self._quoted(declared, block, error)
                    argument = argument or "".join(name for name, _ in named[:1])
                    starts += [site for _, site in named] or self._sites_within(declared, block)
        if not starts:  # a provider's complaint about its settings has no line
            for provider in self._graph.in_root("provider"):
                starts += self._graph.all_sites(provider)
        reached = self._follow(starts)
        reached.argument, reached.variable = argument, variable
        return reached

    def _quoted(self, declared: Declared, block: Block | None, error: Diagnostic) -> list[tuple[str, Site]]:
        """The arguments of a block that an error at its first line names."""
        own = ((name, site) for name, holder, site in self._graph.arguments(declared) if holder is block)
        return [
            (name, site) for name, site in own if re.search(rf'["`,]{re.escape(name)}["`,]', error.message)
        ]

    def _sites_within(self, declared: Declared, block: Block | None) -> Iterator[Site]:
        inner = list(block.within()) if block else []
        return (
            site for _, holder, site in self._graph.arguments(declared) if any(holder is one for one in inner)
        )

    def _follow(self, starts: Iterable[Vertex]) -> Reached:
        reached = Reached()
        for vertex, distance in self._graph.trace(starts, through=self._behind):
            match vertex:
                case RootVariable(name):
                    reached.variables.setdefault(name, distance)
                case Computed(declared) if declared.kind == "data":
                    reached.data_sources.add(declared.type)
                case Site():
                    text = f"{self._graph.source(vertex).decode(errors='replace')}\n"
                    reached.far += text
                    reached.near += "" if distance else text
        return reached

    def _behind(self, computed: Computed) -> list[Site]:
        """What decides a data source's answer. What a resource computes is unknown, and fails no plan."""
        is_read = computed.declaration.kind == "data"
        return self._graph.all_sites(computed.declaration, computed.via) if is_read else []


def _is_from_set_up_or_read(error: Diagnostic) -> bool:
    """Whether a provider gave it as it was set up, or as it read something."""
    in_block = (error.context or "").startswith(("data ", "provider ", "ephemeral ", "import"))
    return in_block or (not error.context and "provider" in error.message.lower())
