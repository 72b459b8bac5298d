"""A variant's steps before any toolchain is chosen: their names, the implied `init`s, and what rules read."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tfmatrix.engine.commands import Command
from tfmatrix.errors import suggestion
from tfmatrix.model.steps import DEFAULT_STEPS, Reads
from tfmatrix.spec.models import StepSpec
from tfmatrix.spec.rules import Facts, Rule


class BadStep(ValueError):
    """A problem with the step at `index` of the list that the user wrote."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


@dataclass(frozen=True)
class Line:
    """One step of a script."""

    name: str
    words: tuple[str, ...]
    command: Command
    spec: StepSpec

    @property
    def plans(self) -> bool:
        return self.command.traits.shows in ("plan", "state")


class Script:
    """The steps that every cell of a variant runs."""

    def __init__(self, written: Sequence[StepSpec]) -> None:
        self.is_default = not written
        specs = written or [StepSpec.model_construct(run=name) for name in DEFAULT_STEPS]
        self.lines = _named(list(_with_inits(specs)), specs)
        names = [line.name for line in self.lines]
        planning = [line.name for line in self.lines if line.plans]
        # The `show` that reads a plan can crash too, so rules need a name for it.
        self._shows = {
            name: "show" if name == planning[-1] and "show" not in names else f"{name}-show"
            for name in planning
        }

    def reads(self, rules: Sequence[Rule], *, everything: bool) -> dict[str, Reads]:
        """What must be read after each step, for these rules or to compare all that can be."""
        reads = {line.name: Reads() for line in self.lines}

        def ask(line: Line, facts: Facts, *, plan: bool) -> None:
            before = reads[line.name]
            reads[line.name] = replace(
                before,
                show=before.show or (self._shows.get(line.name) if plan else None),
                stdout=before.stdout or bool(facts.stdout),
                files=tuple(dict.fromkeys([*before.files, *(facts.files or ())])),
            )

        for rule in rules:
            facts, planning = rule.facts, [line for line in self._until(rule) if line.plans]
            for line in self._last(rule):
                ask(line, facts, plan=rule.step is not None and rule.step == self._shows.get(line.name))
            for line in planning[-1:] if rule.outcome == "pass" else planning:
                ask(line, Facts.model_construct(), plan=facts.reads_plan)
            for line in (line for line in self.lines if line.name in rule.at):
                ask(line, rule.at[line.name], plan=rule.at[line.name].reads_plan)
        for line in self.lines if everything else ():
            reads[line.name] = replace(
                reads[line.name],
                show=self._shows.get(line.name),
                stdout=reads[line.name].stdout or line.command.traits.shows == "text",
                changed_files=line is self.lines[-1] and not self.is_default,
            )
        return reads

    def check(self, rule: Rule) -> None:
        """Raises ValueError for a rule that speaks of something that these steps cannot show."""
        lines = {line.name: line for line in self.lines}
        for name in [*rule.at, *([rule.step] if rule.step and rule.step not in self._shows.values() else [])]:
            if name not in lines:
                raise ValueError(f"there is no step '{name}'.\n{suggestion(name, lines)}")
        for name, facts in rule.at.items():
            line = lines[name]
            if line not in self._until(rule):
                raise ValueError(f"'{name}' comes after the step that stops, and never runs.\nRemove it.")
            _check_facts(facts, [line] if line.plans else [], [line], f"the step '{name}'")
        planning = [line for line in self._until(rule) if line.plans]
        if planning and rule.outcome != "pass" and planning[-1] is self._until(rule)[-1]:
            planning = planning if planning[-1].command.flag("detailed-exitcode") == "" else planning[:-1]
        _check_facts(rule.facts, planning, self._last(rule), "the last step")

    def _until(self, rule: Rule) -> list[Line]:
        """The steps that run where the rule holds."""
        for index, line in enumerate(self.lines):
            if rule.step and rule.step in (line.name, self._shows.get(line.name)):
                return self.lines[: index + 1]
        return self.lines

    def _last(self, rule: Rule) -> list[Line]:
        """The steps that may be the last to run where the rule holds."""
        return self._until(rule)[-1:] if rule.outcome == "pass" or rule.step else self.lines


def _check_facts(facts: Facts, planning: Sequence[Line], last: Sequence[Line], what: str) -> None:
    if facts.reads_plan and not planning:
        raise ValueError("only a plan or an apply that passes has `outputs` and `actions`.\nRemove them.")
    if facts.tests is not None and not any(line.command.traits.shows == "tests" for line in last):
        raise ValueError(f"{what} is not `test`, so it has no `tests`.\nPut them under `at: {{test: ...}}`.")


def _with_inits(specs: Sequence[StepSpec]) -> Iterator[Line]:
    """The steps, with an `init` added at the start and where the folder or a version changes."""
    initialised = None
    for index, spec in enumerate(specs):
        try:
            words = tuple(shlex.split(spec.run))
            command = Command.parse(words)
        except ValueError as error:
            raise BadStep(index, str(error)) from None
        target = (spec.dir, spec.terraform, spec.opentofu, spec.providers)
        if target != initialised and command.name != "init":
            yield Line("", ("init",), Command("init"), spec.model_copy(update={"stdin": None}))
        initialised = target
        yield Line(spec.name or "", words, command, spec)


def _named(lines: list[Line], specs: Sequence[StepSpec]) -> list[Line]:
    counts: Counter[str] = Counter()
    named: dict[str, Line] = {}
    for line in lines:
        first = line.words[0]
        counts[first] += 1
        name = line.name or (first if counts[first] == 1 else f"{first}-{counts[first]}")
        if name in named:
            index = next(i for i, spec in enumerate(specs) if spec.name == name)
            raise BadStep(index, f"two steps are called '{name}'\nGive one another `name`.")
        named[name] = replace(line, name=name)
    return list(named.values())
