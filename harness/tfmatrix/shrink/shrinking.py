"""A whole shrink: from a variant and its toolchains to a folder that can be published."""

import math
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.bisect.line import pinned
from tfmatrix.errors import Fatal
from tfmatrix.execution.session import Session
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.constraints import exclusion
from tfmatrix.matrix.expand import Variant
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import VersionLists, engine_builds, one_build
from tfmatrix.model.results import Result
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES, check_used
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.first_look import Refusal, first_look
from tfmatrix.shrink.private import Private
from tfmatrix.shrink.publishing import Shrunk, Stop, Writer, describe
from tfmatrix.shrink.search import OutOfTime, Search
from tfmatrix.shrink.start import first_candidate, without_constraints
from tfmatrix.shrink.tries import Expander, Tries


@dataclass(frozen=True)
class Request:
    """What `shrink` was asked for."""

    variant: Variant
    sides: Sequence[VersionLists]  # one, or --from and --to
    out: Path
    keep: str = ""
    time_limit: float | None = None


def shrink(
    request: Request, project: Project, session: Session, jobs: int, progress: Callable[[int, int], None]
) -> Shrunk:
    """`progress` is called with the lines left and the tries so far."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="tfmatrix-shrink-") as scratch, ThreadPoolExecutor(jobs) as pool:

        def run_cell(cell: Cell) -> Result:
            return session.run_cell(cell, conceal=False)  # what a try says is never shown

        def run(cells: Sequence[Cell]) -> list[Result]:
            return list(pool.map(run_cell, cells))

        search, stop = None, None
        try:
            expander = Expander(project, Path(scratch, request.out.resolve().name))
            original, sides, cells, lifted = _prepared(request, project, expander)
            project.installer.install_all(session.needed_builds(cells))
            in_place = cells if lifted else [_in_place(request.variant, cell) for cell in cells]
            try:
                goal, order, results = first_look(original, in_place, cells, run, request.keep)
            except Refusal as refusal:
                raise refusal.with_results(list(pool.map(session.run_cell, in_place))) from None
            tries = Tries(goal, expander, [sides[side] for side in order], results, run_cell)
            writer = Writer(request.out, Private(original, [target.config for target in cells[0].targets]))

            def tell(search: Search) -> None:
                if search.best is not original:
                    writer.write(search.best)
                progress(search.best.lines, search.count)

            deadline = started + (request.time_limit or math.inf)
            search = Search(tries, original, results, pool, jobs, deadline, tell)
            progress(original.lines, 0)
            search.shrink()
            stop = None if tries.judge(tries.cells(search.best) or ()).results else Stop.UNSTEADY
        except OutOfTime:
            stop = Stop.TIME
        except KeyboardInterrupt:
            session.runtime.interrupt()
            if not search:
                raise
            stop = Stop.INTERRUPT
        finally:
            pool.shutdown(cancel_futures=True)
    assert search
    writer.write(search.best)
    return describe(writer, original, search, stop, lifted=lifted, seconds=time.monotonic() - started)


def _in_place(variant: Variant, copy: Cell) -> Cell:
    """The same cell from the user's own folder, where a file that it may not see is noticed."""
    toolchain = copy.main.toolchain
    return next(variant.cells_on(toolchain.engine, pinned(toolchain.builds)), copy)


def _prepared(
    request: Request, project: Project, expander: Expander
) -> tuple[Candidate, list[VersionLists], list[Cell], bool]:
    """The first candidate, each side's exact versions and its cell, and whether constraints were lifted."""
    for side in request.sides:
        for package, selectors in side.engines.items():
            one_build(project.resolver, package, selectors)
    listed = request.variant.lists
    name = next((name for name in ENGINES if listed.engines.get(name)), "terraform")
    engine = {name: listed.engines.get(name) or [Selector.parse("latest")]}
    first = replace(listed, engines=engine).under(request.sides[0])
    builds = [engine_builds(project.resolver, first.under(side))[-1] for side in request.sides]
    original = first_candidate(request.variant, builds)
    [cell] = expander.cells(original, [first])
    used = [build.name for build in cell.main.toolchain.providers]
    check_used([name for side in request.sides for name in side.providers], used, "The configuration")
    before = pinned(cell.main.toolchain.builds)
    cells = expander.cells(original, [*(before.under(side) for side in request.sides[1:]), before])
    if len(cells) > 1 and str(cells[0].main.toolchain) == str(cells[1].main.toolchain):
        raise Fatal(f"--from and --to are both {cell.main.toolchain}.", "Name another version in --to.")
    sides = [pinned(cell.main.toolchain.builds) for cell in cells]
    if lifted := any(exclusion(target) for cell in cells for target in cell.targets):
        original = without_constraints(original)
        cells = expander.cells(original, sides)
    return original, sides, cells, lifted
