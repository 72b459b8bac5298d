"""Runs the original, and settles what is to be kept. What cannot be shrunk is refused here."""

import re
from collections.abc import Sequence

from tfmatrix.compare.behaviour import Run, ended_alike, repeat
from tfmatrix.compare.facts import varying_facts
from tfmatrix.compare.messages import telling_diagnostics
from tfmatrix.errors import Fatal
from tfmatrix.explore.shrink.candidate import Candidate
from tfmatrix.explore.shrink.goal import Failure, Goal, Silent, Vocabulary, differences
from tfmatrix.explore.shrink.words import own_words
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import Diagnostic, Result
from tfmatrix.model.words import observed
from tfmatrix.text import listed

_FAILS = ("fail", "crash", "timeout")


class Refusal(Exception):
    """Why nothing can be shrunk. What the engines said is added later, from runs that hide secrets."""

    def __init__(self, problem: str, next_step: str, status: int = 3) -> None:
        super().__init__(problem)
        self.next_step, self.status = next_step, status

    def with_results(self, results: Sequence[Result]) -> Fatal:
        lines = [f"  {result.id.rpartition('/')[2]}: {observed(result)}" for result in results]
        return Fatal("\n".join([str(self), *lines]), self.next_step, status=self.status)


def first_look(
    original: Candidate, cells: Sequence[Cell], in_place: Sequence[Cell], run: Run, keep: str
) -> tuple[Goal, list[int], list[Result]]:
    """Returns the goal, and the sides and their results with the bug's first.

    `cells` has --to before --from. `in_place` has the same from the user's folder, which must agree.
    """
    results = run(cells)
    order = sorted(range(len(cells)), key=lambda side: _badness(results[side], results, keep))
    results, in_place = [results[side] for side in order], [in_place[side] for side in order]
    bad, *others = results
    vocabulary = Vocabulary(
        frozenset(part for word in own_words(original) for part in re.findall(r"\w+", word))
    )
    got_as_far = all(other.ran or len(other.steps) > len(bad.steps) for other in others)
    if not (bad.ran and got_as_far) or (bad.outcome == "pass" and not all(other.ran for other in others)):
        raise _did_not_run()
    if bad.outcome == "pass":
        if not others:
            raise Refusal("It does not fail.", "Add --step, or keep a difference with --from and --to.", 1)
        again = repeat(run, in_place)
        found = differences(results, varying_facts(zip(results, again, strict=True)))
        if not (like := next((difference for difference in found if keep in difference.text), None)):
            raise _no_difference(keep)
        goal: Goal = Silent(like, vocabulary)
    else:
        other = others[0] if others and len(others[0].steps) <= len(bad.steps) else None
        errors = [d for d in _own_errors(bad, [other] if other else []) if keep in d.as_text()]
        if not errors and (keep or bad.outcome == "fail" or (other and other.outcome == bad.outcome)):
            raise _no_difference(keep)
        goal = Failure(bad, errors[0] if errors else None, others[0] if others else None, vocabulary)
        # The session has already seen a hang twice.
        again = [bad] if bad.outcome == "timeout" else run([in_place[0], in_place[0]])
    if not all(result.ran for result in again):
        raise _did_not_run()
    if isinstance(goal, Silent) and not goal.shown_by(again):
        raise _unsteady(again)
    if isinstance(goal, Failure) and not all(goal.fits(0, result) for result in again):
        raise _unsteady([bad, *again])
    return goal, order, results


def _badness(result: Result, results: Sequence[Result], keep: str) -> tuple[object, ...]:
    """The side that fails first sorts first; of two at one step, one with an error of its own."""
    own = [d for d in _own_errors(result, [r for r in results if r is not result]) if keep in d.as_text()]
    fails = result.outcome in _FAILS
    return not fails, len(result.steps) if fails else 0, result.outcome == "fail", not own


def _own_errors(result: Result, others: Sequence[Result]) -> list[Diagnostic]:
    theirs = {d.message for other in others for d in other.errors}
    return (
        []
        if result.outcome == "pass"
        else [d for d in telling_diagnostics(result) if d.message not in theirs]
    )


def _did_not_run() -> Refusal:
    return Refusal(
        "There is nothing to shrink yet, since a toolchain did not run it.",
        "Give it what it needs, such as --var, --stubs or --cloud, or name fewer steps with --step.",
    )


def _no_difference(keep: str) -> Refusal:
    if keep:
        return Refusal(f"No error or difference has the text '{keep}'.", "Quote part of one for --keep.", 1)
    return Refusal(
        "Both toolchains do the same.", "Add --step or --var, or look for a change with bisect.", 1
    )


def _unsteady(results: Sequence[Result]) -> Refusal:
    endings = (
        "other errors or values" if ended_alike(results) else listed(sorted({r.outcome for r in results}))
    )
    return Refusal(
        f"It behaves differently each time ({endings}), so a try could not be judged.",
        "Make it repeatable: remove one of two faults, or add -parallelism=1 to the step.",
    )
