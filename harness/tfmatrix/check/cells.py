"""Makes and runs the cells of a check."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.check.inputs.blame import Blame
from tfmatrix.check.inputs.guess import Guess, Guesser
from tfmatrix.check.inputs.unknowns import as_written
from tfmatrix.engine.eras import Era
from tfmatrix.files import as_argument
from tfmatrix.history.unchanged import CachingRunner
from tfmatrix.matrix.cells import Case, Cell
from tfmatrix.matrix.choices import Choices
from tfmatrix.matrix.folders import Folder
from tfmatrix.matrix.request import Request
from tfmatrix.model.results import CellRun
from tfmatrix.model.steps import Reads
from tfmatrix.model.toolchain import Toolchain
from tfmatrix.spec.check import CheckSpec

PLAIN_VARIANT = "check"  # where no variable file names the set of inputs


@dataclass(frozen=True, eq=False)
class Subject:
    """A folder with one set of inputs."""

    folder: Folder
    variant: str
    request: Request
    guesser: Guesser
    blame: Blame

    @staticmethod
    def of(folder: Folder, variant: str, request: Request, settings: CheckSpec) -> "Subject":
        request = request.for_variables(folder.variables)
        given = replace(folder.variant(variant).inputs, var_flags=tuple(request.spec.var_flags))
        guesser = Guesser(folder, given, settings)
        return Subject(folder, variant, request, guesser, Blame(guesser))

    @property
    def inputs_name(self) -> str | None:
        return None if self.variant == PLAIN_VARIANT else self.variant

    @property
    def label(self) -> str:
        return self.folder.label + (f" with {self.inputs_name}" if self.inputs_name else "")

    def command(self, name: str, *words: str) -> str:
        """A tfmatrix command on this folder, with these inputs."""
        return replace(self.request, root=None).command(name, *self.folder.words, *words)


class Cells:
    """Makes the cells of a check, and runs them. `runs` has the last run of each."""

    def __init__(self, folders: Sequence[Folder], choices: Choices, runner: CachingRunner) -> None:
        self.runs: dict[str, CellRun] = {}
        self.choices = choices
        self._runner = runner
        self._base = Path(os.path.commonpath([folder.top.parent for folder in folders] or [Path.cwd()]))

    def run(self, cells: Iterable[Cell]) -> list[CellRun]:
        runs = [_as_written(done) for done in self._runner.runs(list(cells))]
        self.runs |= {done.result.id: done for done in runs}
        return runs

    def run_apart(self, cells: Sequence[Cell]) -> list[CellRun]:
        """Run cells that have run already, and keep their first runs as the results."""
        return self._runner.runs(cells, label="again")

    def for_plan(self, subject: Subject, toolchain: Toolchain, guess: Guess) -> Cell:
        with_tofu = Era.of(toolchain.engine).reads_tofu_files
        cell = self._cell(subject, toolchain, guess, tests=False)
        return cell.map_configs(lambda config: subject.guesser.config(guess, config, with_tofu=with_tofu))

    def for_tests(self, subject: Subject, toolchain: Toolchain) -> Cell:
        """The cell that runs a folder's tests.

        They bring their own inputs, so nothing is made up for them.
        """
        held = {build.name: build for build in toolchain.providers}
        with_tests = self.choices.toolchain(subject.folder, toolchain.engine, held, tests=True)
        cell = self._cell(subject, with_tests, Guess(), tests=True)
        return replace(
            cell,
            variant=f"test-{subject.inputs_name}" if subject.inputs_name else "test",
            steps=tuple(replace(step, reads=Reads()) for step in cell.steps),
            repeat=subject.command("check", "--alone", *toolchain.flags()),
        )

    def _cell(self, subject: Subject, toolchain: Toolchain, guess: Guess, *, tests: bool) -> Cell:
        folder = subject.folder
        cell = folder.variant(subject.variant, tests=tests).cell(toolchain)
        case = Case(folder.path.relative_to(self._base).as_posix(), as_argument(folder.path))
        cell = replace(cell, case=case, repeat=subject.command("check", "--alone", *toolchain.flags()))
        return cell.map_inputs(lambda _given: subject.guesser.inputs(guess))


def _as_written(done: CellRun) -> CellRun:
    """The run, quoting the user's own lines where the copy reads a local in place of a variable."""
    quoted = tuple(replace(d, code=d.code and as_written(d.code)) for d in done.result.diagnostics)
    return replace(done, result=replace(done.result, diagnostics=quoted))
