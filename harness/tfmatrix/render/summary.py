"""What a run ends with: the grid, each surprise, what did not run, and the count."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence

from tfmatrix.model.results import Result
from tfmatrix.model.status import status_of
from tfmatrix.model.words import steps_in_words, summarise
from tfmatrix.render.console import columns, say, write
from tfmatrix.render.explain import explanation, headline
from tfmatrix.render.terminal_grid import grid
from tfmatrix.text import counted, some

_MOST_ALIKE = 8
_MOST_SCRIPTS = 3


def show_grid(results: Sequence[Result]) -> None:
    write("\n".join(grid(results, columns())))


def show_steps(results: Sequence[Result]) -> None:
    """Say which steps ran, and on what state: a pass shows no more than that."""
    furthest: dict[tuple[str, str], Result] = {}
    for result in sorted((result for result in results if result.ran), key=lambda result: len(result.steps)):
        furthest[result.case, result.variant] = result
    alike: dict[str, list[str]] = defaultdict(list)
    for (case, variant), result in furthest.items():
        alike[steps_in_words(result)].append(case if variant == "main" else f"{case}/{variant}")
    ranked = sorted(alike.items(), key=lambda item: -len(item[1]))
    for steps, names in ranked[:_MOST_SCRIPTS]:
        say(f"Ran {steps}" + (f": {some(names, 2)}." if len(alike) > 1 else "."), "dim")
    if len(ranked) > _MOST_SCRIPTS:
        say(
            f"{counted(len(ranked) - _MOST_SCRIPTS, 'other list')} of steps ran too.",
            "dim",
        )


def show_results(results: Sequence[Result], seconds: float, *, full: bool = False) -> None:
    show_grid(results)
    for first, *others in _alike([result for result in results if result.surprise or result.incomplete]):
        say()
        say(headline(first), "red bold" if first.surprise else "yellow bold")
        say(explanation(first, width=columns()) if sys.stdout.isatty() else explanation(first))
        for number, other in enumerate(others[:_MOST_ALIKE]):
            say(f"  {'' if number else 'likewise':<10}{other.id}")
        if len(others) > _MOST_ALIKE:
            say(f"  {'':<10}and {counted(len(others) - _MOST_ALIKE, 'more cell')}")
    say()
    if stubs := sorted({stub for result in results for stub in result.stubs}):
        say(f"Stubs answered {', '.join(stubs)}.")
    if kept := [result.kept.removesuffix(result.id) for result in results if result.kept]:
        say(f"The cells' files are kept in {kept[0]}")
    show_steps(results)
    counts = Counter(map(status_of, results))
    say(f"{summarise(counts)} in {seconds:.1f} s ({results[0].runtime})", "bold")
    if not any(result.ran for result in results):
        say(f"No cell ran: {results[0].reason}", "yellow")


def _alike(results: list[Result]) -> list[list[Result]]:
    """One cause is told once, however many versions share it."""
    groups: dict[object, list[Result]] = defaultdict(list)
    for result in results:
        said = (result.case, result.variant, result.step, result.expected, result.mismatches, *result.errors)
        groups[
            not result.surprise, result.outcome, result.reason, said if result.step or result.ran else ()
        ].append(result)
    return sorted(groups.values(), key=lambda group: not group[0].surprise)
