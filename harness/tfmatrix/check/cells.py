"""Makes and runs the cells of a check."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tfmatrix.check.choices import Choices, Providers
from tfmatrix.check.folders import Folder
from tfmatrix.check.inputs.guess import Guess
from tfmatrix.check.inputs.unknowns import as_written
from tfmatrix.check.result_cache import ResultCache
from tfmatrix.check.subject import Subject
from tfmatrix.engine.eras import Era
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import Result
from tfmatrix.model.steps import Step, Target
from tfmatrix.model.toolchain import Build, Toolchain


class Cells:
    """`results` has the last result of each cell."""

    def __init__(self, folders: Sequence[Folder], choices: Choices, cache: ResultCache) -> None:
        self.results: dict[str, Result] = {}
        self.cache = cache
        self._choices = choices
        self._base = Path(os.path.commonpath([folder.top.parent for folder in folders] or [Path.cwd()]))

    def run(self, cells: Iterable[Cell]) -> list[Result]:
        results = [_as_written(result) for result in self.cache.results(list(cells))]
        self.results |= {result.id: result for result in results}
        return results

    def toolchain(
        self, target: Subject, engine: Build | None = None, providers: Providers | None = None
    ) -> Toolchain:
        return self._choices.toolchain(target.folder, engine or target.engine, providers or target.providers)

    def plan(self, target: Subject, toolchain: Toolchain | None = None, guess: Guess | None = None) -> Cell:
        toolchain, guess = toolchain or self.toolchain(target), guess or target.guess
        case, with_tofu = target.folder.case(self._base), Era.of(toolchain.engine).reads_tofu_files
        config = target.guesser.config(guess, target.folder.config(toolchain.engine), with_tofu=with_tofu)
        return Cell.for_folder(
            case,
            target.given.name or "check",
            Target(config, toolchain),
            target.guesser.inputs(guess),
            read_plan=True,
            repeat=target.given.command("check", *target.folder.words, "--alone", *toolchain.flags()),
        )

    def test(self, target: Subject, toolchain: Toolchain) -> Cell:
        """Tests bring their own inputs, so nothing is made up for them."""
        folder, engine, plan = target.folder, toolchain.engine, self.plan(target, toolchain, Guess())
        held = {build.name: build for build in toolchain.providers}
        main = Target(
            folder.config_with_tests(engine), self._choices.toolchain(folder, engine, held, tests=True)
        )
        steps = tuple(Step(name, (name,), main, plan.inputs) for name in ("init", "test"))
        variant = f"test-{target.given.name}" if target.given.name else "test"
        return replace(plan, variant=variant, main=main, steps=steps)


def _as_written(result: Result) -> Result:
    quoted = tuple(replace(d, code=d.code and as_written(d.code)) for d in result.diagnostics)
    return replace(result, diagnostics=quoted)
