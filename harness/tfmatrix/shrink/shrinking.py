"""A whole shrink: from a folder and its toolchains to a folder that can be published."""

import math
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.execution.session import Session
from tfmatrix.matrix.cells import Cell, Hides, may_climb
from tfmatrix.matrix.constraints import exclusion
from tfmatrix.matrix.expand import Variant
from tfmatrix.matrix.folders import variant_at
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import VersionLists, engine_builds, one_build, parse_toolchain, pinned
from tfmatrix.model.results import CellRun
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES, check_used
from tfmatrix.secrets.finding import Secrets
from tfmatrix.secrets.words import is_in_programs
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.publishing import Private, Shrunk, Stop, Writer, describe
from tfmatrix.shrink.search import OutOfTime, Shrinker
from tfmatrix.shrink.start import NothingToShrink, first_candidate, first_look, without_constraints
from tfmatrix.shrink.tries import Expander, Tries
from tfmatrix.shrink.words import fixed_names
from tfmatrix.workspace.surroundings import WHOLE_ROOT


@dataclass(frozen=True)
class Shrinking:
    """What `shrink` was asked for."""

    path: Path
    out: Path
    request: Request
    sides: Sequence[VersionLists]  # one, or --from and --to
    variant: str | None = None
    match: str = ""
    time_limit: float | None = None
    show_values: bool = False

    def variant_in(self, project: Project, needed: tuple[str, ...] = ()) -> Variant:
        request = replace(self.request, versions=VersionLists())
        hides: Hides = "marked" if self.show_values else "private"
        return variant_at(project, self.path, request, self.variant, hides=hides, needed=needed)


@dataclass(frozen=True)
class _Start:
    """The first candidate, and each side's exact versions, cell, and cell in the user's folder."""

    original: Candidate
    sides: list[VersionLists]
    cells: list[Cell]
    in_place: list[Cell]
    lifted: bool  # its constraints excluded a side, and were removed


def sides_of(versions: VersionLists, before: str | None, after: str | None) -> list[VersionLists]:
    """The toolchain that fails, or the two that differ."""
    if not (before or after):
        if len(versions.engines) > 1:
            raise Fatal("That is two engines.", "Name one, or keep their difference with --from and --to.")
        return [versions]
    if not (before and after) or versions:
        raise Fatal(
            "Give both --from and --to, and no other version.",
            "Write it like --from terraform=1.5.7,aws=5.100.0 --to aws=6.0.0.",
        )
    return [_lists("--from", before), _lists("--to", after)]


def shrink(
    wanted: Shrinking, project: Project, session: Session, progress: Callable[[int, int], None]
) -> Shrunk:
    """Cut a configuration down. `progress` is called with the lines left and the tries so far."""
    started, search, stop = time.monotonic(), None, None
    unknown: list[str] = []  # names that no pass changes, and that neither engine nor provider has
    with (
        tempfile.TemporaryDirectory(prefix="tfmatrix-shrink-") as scratch,
        ThreadPoolExecutor(session.jobs) as pool,
    ):

        def run_openly(cells: Sequence[Cell]) -> list[CellRun]:
            """Run cells without decoys. What they say is shown only if the result has no hidden word left."""
            return list(pool.map(session.run_here, (replace(cell, hides="nothing") for cell in cells)))

        try:
            expander = Expander(project, Path(scratch, wanted.out.resolve().name))
            start = _start(wanted, project, session, expander)
            original, first = start.original, start.cells if start.lifted else start.in_place
            try:
                goal, order, runs = first_look(original, first, start.cells, run_openly, wanted.match)
            except NothingToShrink as refusal:
                hiding = [replace(cell, hides=start.in_place[0].hides) for cell in first]
                results = [done.result for done in pool.map(session.run_here, hiding)]
                raise refusal.with_results(results) from None
            tries = Tries(goal, expander, [start.sides[side] for side in order], runs, session.run_here)
            writer = Writer(wanted.out, _private(start, session))

            def tell(search: Shrinker) -> None:
                if search.best is not original:
                    writer.write(search.best)
                progress(search.best.lines, search.count)

            deadline = started + (wanted.time_limit or math.inf)
            search = Shrinker(tries, original, runs, pool, session.jobs, deadline, tell)
            progress(original.lines, 0)
            search.shrink()
            once_more = pool.submit(tries.judge, tries.cells(search.best) or ())
            # Searching the programs takes as long as that run, so it is done meanwhile.
            unknown = [n for n in fixed_names(search.best) if not _is_in_programs(start.cells, project, n)]
            stop = None if once_more.result().runs else Stop.UNSTEADY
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
    writer.write(search.best, finished=stop not in (Stop.TIME, Stop.INTERRUPT))
    seconds = time.monotonic() - started
    return describe(writer, original, search, stop, unknown, lifted=start.lifted, seconds=seconds)


def _is_in_programs(cells: Sequence[Cell], project: Project, name: str) -> bool:
    return any(is_in_programs(cell, project.installer, name) for cell in cells)


def _start(wanted: Shrinking, project: Project, session: Session, expander: Expander) -> _Start:
    for side in wanted.sides:
        for package, selectors in side.engines.items():
            one_build(project.resolver, package, selectors)
    variant = wanted.variant_in(project)
    start = _copied(variant, wanted.sides, project, expander)
    project.installer.install_all(session.needed_builds(start.cells))
    # Only a run in its own folder shows what it reads around that, and so what the copy must hold.
    climbing = list(filter(may_climb, start.in_place))
    needed = (WHOLE_ROOT,) if climbing and start.lifted else session.needed_by(climbing)
    if needed:
        return _copied(wanted.variant_in(project, needed), wanted.sides, project, expander)
    return start


def _copied(variant: Variant, wanted: Sequence[VersionLists], project: Project, expander: Expander) -> _Start:
    name = next((name for name in ENGINES if variant.lists.engines.get(name)), "terraform")
    engine = {name: variant.lists.engines.get(name) or [Selector.parse("latest")]}
    first = replace(variant.lists, engines=engine).under(wanted[0])
    original = first_candidate(
        variant, [engine_builds(project.resolver, first.under(side))[-1] for side in wanted]
    )
    [cell] = expander.cells(original, [first])
    used = [build.name for build in cell.main.toolchain.providers]
    check_used([name for side in wanted for name in side.providers], used, "The configuration")
    before = pinned(cell.main.toolchain.builds)
    cells = expander.cells(original, [*(before.under(side) for side in wanted[1:]), before])
    if len(cells) > 1 and str(cells[0].main.toolchain) == str(cells[1].main.toolchain):
        raise Fatal(f"--from and --to are both {cell.main.toolchain}.", "Name another version in --to.")
    sides = [pinned(cell.main.toolchain.builds) for cell in cells]
    if lifted := any(exclusion(target) for cell in cells for target in cell.targets):
        original = without_constraints(original)
        cells = expander.cells(original, sides)
    return _Start(
        original,
        sides,
        cells,
        [variant.cell(cell.main.toolchain, lists=side) for cell, side in zip(cells, sides, strict=True)],
        lifted,
    )


def _private(start: _Start, session: Session) -> Private:
    """What the user's own files and flags hide, whether or not a run reads it."""
    secret, private, ignored = set[str](), set[str](), set[bytes]()
    for cell, copy in zip(start.in_place, start.cells, strict=True):
        marked, config = session.marks.marked_in(copy), cell.main.config
        ignored.update(config.tree[path].data for path in config.untracked or ())
        private |= Secrets(cell, marked, as_files=True).texts
        if cell.hides != "nothing":
            secret |= Secrets(replace(cell, hides="marked"), marked, as_files=True).texts
    return Private(start.original, secret, private, ignored)


def _lists(flag: str, text: str) -> VersionLists:
    named = {
        name: [value] for name, value in parse_toolchain(flag, text).items() if isinstance(value, Selector)
    }
    return VersionLists({name: named.pop(name) for name in ENGINES if name in named}, named)
