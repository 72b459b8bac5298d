"""Runs the original, and settles what is to be kept. What cannot be shrunk is refused here."""

from collections.abc import Sequence

from tfmatrix.compare.facts import RunCells, run_again, varying_facts
from tfmatrix.compare.messages import telling_diagnostics
from tfmatrix.compare.races import may_race
from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import CellRun, Diagnostic, Result
from tfmatrix.model.words import observed
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.goal import Failure, Goal, Silent, Vocabulary, differences
from tfmatrix.shrink.words import quotable_words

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
    original: Candidate, in_place: Sequence[Cell], copies: Sequence[Cell], run: RunCells, match: str
) -> tuple[Goal, list[int], list[CellRun]]:
    """The goal, and the sides and the copy's runs with the bug's first.

    The goal comes from the user's own folder, and the copy must meet it. Each has --to before --from.
    """
    runs = run(in_place)
    results = [done.result for done in runs]
    order = sorted(range(len(results)), key=lambda side: _badness(results[side], results, match))
    runs, copies = [runs[side] for side in order], [copies[side] for side in order]
    bad, *others = results = [done.result for done in runs]
    # Where one side fails, the other need only get past that step.
    if not all(r.ran or (r is not bad and bad.step and len(r.steps) > len(bad.steps)) for r in results):
        raise Refusal(
            "There is nothing to shrink yet, since a toolchain did not run it.",
            "Give it what it needs, such as --var, --stubs or --cloud, or name fewer steps with --step.",
        )
    if bad.outcome == "pass" and not others:
        raise Refusal("It does not fail.", "Add --step, or keep a difference with --from and --to.", 1)
    words = quotable_words(original)
    goal: Goal
    if bad.outcome == "pass":
        again = run_again(run, copies)
        found = differences(runs, varying_facts(zip(runs, again, strict=True)))
        if any(done.result.outcome != "pass" for done in again):
            raise _unsteady()
        if not (like := next((difference for difference in found if match in difference.text), None)):
            raise _no_difference(match)
        goal = Silent(like, Vocabulary(words))
    else:
        rivals = [other for other in others if len(other.steps) <= len(bad.steps)]
        errors = [d for d in _own_errors(bad, rivals) if match in d.as_text()]
        if not errors and (match or bad.outcome in ("fail", *(other.outcome for other in rivals))):
            raise _no_difference(match)
        goal = Failure(bad, next(iter(errors), None), next(iter(others), None), Vocabulary(words))
        # Errors may race, so the failure is seen a third time. A hang has been seen twice already.
        again = run([*copies, *(copies[:1] if may_race(bad) else ())])
        if not all(goal.fits(0, done.result) for done in again[len(copies) :]):
            raise _unsteady()
    if not goal.shown_by(again := again[: len(copies)]):
        raise _unsteady()
    return goal, order, again


def _badness(result: Result, results: Sequence[Result], match: str) -> tuple[object, ...]:
    """A key by which the side that fails first sorts first; of two at one step, one with an error
    of its own.
    """
    own = [d for d in _own_errors(result, [r for r in results if r is not result]) if match in d.as_text()]
    fails = result.outcome in _FAILS
    return not fails, len(result.steps) if fails else 0, result.outcome == "fail", not own


def _own_errors(result: Result, others: Sequence[Result]) -> list[Diagnostic]:
    theirs = {d.message for other in others for d in other.errors}
    return (
        []
        if result.outcome == "pass"
        else [d for d in telling_diagnostics(result) if d.message not in theirs]
    )


def _no_difference(match: str) -> Refusal:
    if match:
        return Refusal(f"No error or difference has the text '{match}'.", "Quote part of one for --match.", 1)
    return Refusal(
        "Both toolchains do the same.", "Add --step or --var, or look for a change with bisect.", 1
    )


def _unsteady() -> Refusal:
    return Refusal(
        "It behaves differently each time, or in a copy of its folder, so a try could not be judged.",
        "Make it repeatable: remove one of two faults, or what depends on the time or on its place.",
    )
