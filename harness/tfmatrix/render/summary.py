"""What a run ends with: the grid, each surprise, what did not run, and the count."""

import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence

from tfmatrix.history.cell_state import CellState
from tfmatrix.model.results import Result
from tfmatrix.model.status import status_of
from tfmatrix.model.words import observed, stand_ins, steps_that_ran, summarise, unused
from tfmatrix.render.console import columns, say, write
from tfmatrix.render.explain import explanation, headline
from tfmatrix.render.terminal_grid import grid_lines, legend_lines
from tfmatrix.text import clipped, counted

_MOST_ALIKE = 8
_LEAST_SCREEN = 40  # lines; also what a pipe or a log is taken to have
_CLOSING_LINES = 10
_MOST_IN_A_LINE_EACH = 5


def show_grid(results: Sequence[Result]) -> None:
    write("\n".join(grid_lines([CellState.of(result) for result in results], columns())))


def show_steps(results: Sequence[Result]) -> None:
    """Say which steps ran, and on what state: a pass shows no more than that."""
    for line in steps_that_ran(results):
        say(line, "dim")


def show_results(results: Sequence[Result], seconds: float, *, full: bool = False) -> None:
    """Unless `full`, a run whose grid is longer than the screen is summed up within one."""
    cells = [CellState.of(result) for result in results]
    troubles = _alike([result for result in results if result.surprise or result.incomplete])
    grid = list(grid_lines(cells, columns()))
    room = max(shutil.get_terminal_size().lines, _LEAST_SCREEN) - _CLOSING_LINES
    if full or len(grid) <= room:
        write("\n".join(grid))
        for group in troubles:
            _show_trouble(group, _MOST_ALIKE)
    else:
        _show_briefly(cells, troubles, room)
    say()
    for line in stand_ins(results):
        say(line)
    for line in unused(results):
        say(line, "yellow")
    if kept := [result.kept.removesuffix(result.id) for result in results if result.kept]:
        say(f"The cells' files are kept in {kept[0]}")
    show_steps(results)
    counts = Counter(map(status_of, results))
    say(f"{summarise(counts)} in {seconds:.1f} s ({results[0].runtime})", "bold")
    if not any(result.ran for result in results):
        say(f"No cell ran: {results[0].reason}", "yellow")


def _show_briefly(cells: list[CellState], troubles: list[list[Result]], room: int) -> None:
    cases, engines = {cell.name.case for cell in cells}, {cell.name.releases[0] for cell in cells}
    say(f"{counted(len(cases), 'case')} on {counted(len(engines), 'engine release')}:", "bold")
    write("\n".join(legend_lines(cells, columns(), counts=True)))
    say("For the grid and every surprise, add --grid, or run `tfmatrix history show --grid`.", "dim")
    told = 0
    for group in troubles:
        room -= _explained(group[0]).count("\n") + 5
        if told and room < 3 * _MOST_IN_A_LINE_EACH:
            break
        _show_trouble(group, 1)
        told += 1
    if rest := troubles[told:]:
        say()
        for first, *others in rest[:_MOST_IN_A_LINE_EACH]:
            say(headline(first) + (f" and {len(others):,} alike" if others else ""), _style(first))
            say(clipped(observed(first), columns() - 2), indent=2)
    if untold := sum(map(len, rest[_MOST_IN_A_LINE_EACH:])):
        say(f"and {counted(untold, 'more cell')}")


def _show_trouble(group: list[Result], most_alike: int) -> None:
    first, *others = group
    say()
    say(headline(first), _style(first))
    say(_explained(first))
    for number, other in enumerate(others[:most_alike]):
        say(f"  {'' if number else 'likewise':<10}{other.id}")
    if len(others) > most_alike:
        say(f"  {'':<10}and {counted(len(others) - most_alike, 'more cell')}, up to {others[-1].id}")


def _explained(result: Result) -> str:
    return explanation(result, width=columns()) if sys.stdout.isatty() else explanation(result)


def _style(result: Result) -> str:
    return "red bold" if result.surprise else "yellow bold"


def _alike(results: list[Result]) -> list[list[Result]]:
    """One cause is told once, however many versions share it."""
    groups: dict[object, list[Result]] = defaultdict(list)
    for result in results:
        said = (result.case, result.variant, result.step, result.expected, result.mismatches, *result.errors)
        groups[
            not result.surprise, result.outcome, result.reason, said if result.step or result.ran else ()
        ].append(result)
    return sorted(groups.values(), key=lambda group: not group[0].surprise)
