"""Finds for each folder the inputs and the toolchain that take it furthest."""

from collections.abc import Sequence

from tfmatrix.check.cells import Cells
from tfmatrix.check.choices import Choices
from tfmatrix.check.evidence import VALIDATED, depth, failed
from tfmatrix.check.inputs.guess import Guess
from tfmatrix.check.inputs.mending import Mender
from tfmatrix.check.subject import Subject
from tfmatrix.model.results import Result

_MOST_ATTEMPTS = 12
_MOST_ATTEMPTS_TO_SWITCH_ON = 5


def find_baselines(targets: Sequence[Subject], choices: Choices, cells: Cells) -> None:
    for target, result in zip(targets, cells.run(map(cells.plan, targets)), strict=True):
        target.reference = result
    _mend(targets, cells)
    _mend(_try_older(targets, choices, cells), cells)
    idle = [t for t in targets if t.changes == 0 and not t.guesser.is_example and t.folder.role == "named"]
    switched = {t: guess for t in idle if (guess := Mender(t.guesser).switched_on(t.guess))}
    _try_guesses(
        switched, {target: Mender(target.guesser) for target in switched}, cells, _MOST_ATTEMPTS_TO_SWITCH_ON
    )


def _mend(targets: Sequence[Subject], cells: Cells) -> None:
    menders = {target: Mender(target.guesser) for target in targets}
    first = {t: guess for t in targets if (guess := menders[t].mended(t.guess, t.reference))}
    _try_guesses(first, menders, cells, _MOST_ATTEMPTS)


def _try_guesses(
    guesses: dict[Subject, Guess], menders: dict[Subject, Mender], cells: Cells, most: int
) -> None:
    """Each failure gives the next guess. The best one stays."""
    targets = list(guesses)
    for _ in range(most):
        results = cells.run(cells.plan(target, guess=guess) for target, guess in guesses.items())
        tried, guesses = guesses, {}
        for (target, guess), result in zip(tried.items(), results, strict=True):
            if _rank(result) > _rank(target.reference):
                target.reference, target.guess = result, guess
            if mended := menders[target].mended(guess, result):
                guesses[target] = mended
    cells.results |= {target.reference.id: target.reference for target in targets}


def _rank(result: Result) -> tuple[int, int, int]:
    return depth(result), len(result.actions or ()), -len(result.errors)


def _try_older(targets: Sequence[Subject], choices: Choices, cells: Cells) -> list[Subject]:
    """A baseline that fails may be too new for the module. Returns those that an older one took further."""
    moved, others = [], {}
    for target in targets:
        result = target.reference
        if (
            failed(result) and not target.guesser.explains(target.guess, result)
        ) or result.outcome == "skipped":
            others[target] = choices.other_baselines(target.folder)
    while round_ := [(t, *other) for t, rest in others.items() if (other := next(rest, None))]:
        results = cells.run(cells.plan(t, cells.toolchain(t, engine, held)) for t, engine, held in round_)
        for (target, engine, providers), result in zip(round_, results, strict=True):
            if depth(result) > depth(target.reference):
                target.refusals.append((cells.toolchain(target), target.reference))
                target.reference, target.engine, target.providers = result, engine, providers
                moved.append(target)
            stopped = failed(result) and not target.guesser.explains(target.guess, result)
            if depth(result) >= VALIDATED and not stopped:
                del others[target]
    return list(dict.fromkeys(moved))
