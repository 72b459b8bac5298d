"""Runs a cell again with decoys for its secrets, to learn what may be shown of the real run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tfmatrix.compare.verdict import Judgement
from tfmatrix.engine.commands import Command
from tfmatrix.errors import MachineError
from tfmatrix.hcl.blocks import read_hcl
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.results import Mismatch, Observation, StepResult
from tfmatrix.model.toolchain import Build
from tfmatrix.model.tree import Entry
from tfmatrix.secrets.decoys import Kind
from tfmatrix.secrets.finding import CellSecrets
from tfmatrix.secrets.hashes import case_hash, fingerprint
from tfmatrix.secrets.masking import Masking, Witnesses
from tfmatrix.secrets.rules import RuleMasking
from tfmatrix.secrets.variable_files import without_quoted_lines
from tfmatrix.secrets.words import fixed_in
from tfmatrix.spec.rules import Rule


@dataclass(frozen=True)
class Shown:
    """What may be shown and stored of a judged cell."""

    seen: Observation
    rule: Rule | None
    mismatches: tuple[Mismatch, ...]
    case_hash: str = ""
    fingerprint: str = ""
    hides: bool = False  # `seen` lacks something that the real run had


@dataclass(frozen=True)
class Concealment:
    """`run` runs any cell once, and `program` gives a build's file."""

    cell: Cell
    secrets: CellSecrets
    run: Callable[[Cell], Observation]
    program: Callable[[Build], Path]
    isolated: bool

    def shown(self, judgement: Judgement) -> Shown:
        cell, secrets = self.cell, self.secrets
        seen, rule, mismatches = without_quoted_lines(cell, judgement.seen), cell.rule, judgement.mismatches
        if secrets.exist:
            seen = Masking(secrets, cell.steps, self._fixed).observation(seen, self._decoy_runs(seen))
            rules = RuleMasking(seen, partial(secrets.decide_output, cell.steps[-1]), self._fixed)
            rule, mismatches = rule and rules.rule(rule), tuple(map(rules.mismatch, mismatches))
        # A hidden value is equal to the real one, and differs only as text.
        hides = seen is not judgement.seen and repr(seen) != repr(judgement.seen)
        return Shown(seen, rule, mismatches, case_hash(cell, secrets), fingerprint(cell, secrets), hides)

    def _decoy_runs(self, seen: Observation) -> Witnesses:
        """They go only as far as there is something to show. Text always takes both kinds."""
        showing = [at for at, step in enumerate(seen.all_steps) if _has_text(step) or _has_plan(step)]
        if not showing:
            return Witnesses()
        count = showing[-1] + 1
        # Outside isolation, an apply with made-up values could do anything.
        if not self.isolated and any(
            Command.parse(s.command).traits.changes for s in self.cell.steps[:count]
        ):
            return Witnesses()
        unlike = self._decoy_run("unlike", seen, count)
        got_there = len(unlike.all_steps) == count and unlike.all_steps[-1].outputs is not None
        if got_there and not any(map(_has_text, seen.all_steps)):
            return Witnesses(unlike)
        return Witnesses(unlike, self._decoy_run("alike", seen, count))

    def _decoy_run(self, kind: Kind, seen: Observation, count: int) -> Observation:
        cell = self.secrets.replaced(kind)
        # Set-up cannot run by itself.
        steps = cell.steps[:count] if cell.steps[count - 1].role == "main" else cell.steps
        if not any(d.summary == "Invalid value for variable" for s in seen.all_steps for d in s.diagnostics):
            targets = {id(t): replace(t, config=_without_validations(t.config)) for t in cell.targets}
            steps = tuple(replace(step, target=targets[id(step.target)]) for step in steps)
            cell = replace(cell, main=targets.get(id(cell.main), cell.main))
        return self.run(replace(cell, steps=steps))

    def _fixed(self, text: str) -> str:
        try:
            return fixed_in(text, self._programs())
        except (MachineError, OSError, ValueError):
            return fixed_in(text, ())

    def _programs(self) -> Sequence[Path]:
        builds = (build for build in self.cell.builds if build.mode == "real" and not build.missing)
        return [] if any(build.missing for build in self.cell.builds[:1]) else list(map(self.program, builds))


def _has_text(step: StepResult) -> bool:
    return bool(step.diagnostics or step.stdout or step.files)


def _has_plan(step: StepResult) -> bool:
    return bool(step.outputs or step.actions)


def _without_validations(config: Configuration) -> Configuration:
    """The real values met them, and a decoy would not."""
    changed = {}
    for path, entry in config.tree.items() if "validation" in config.words else ():
        if path.endswith((".tf", ".tofu")) and b"validation" in (data := entry.data):
            variables = (block for block in read_hcl(data).blocks if block.kind == "variable")
            spans = [
                b.span for variable in variables for b in variable.blocks if b.span and b.kind == "validation"
            ]
            for start, _, end in reversed(spans):
                data = data[:start] + b"\n" * data.count(b"\n", start, end) + data[end:]
            changed[path] = Entry(data, entry.kind)
    return replace(config, tree={**config.tree, **changed}) if changed else config
