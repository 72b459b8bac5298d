"""Runs the passes until none helps, with several tries under way at once."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial

from tfmatrix.model.results import CellRun
from tfmatrix.shrink import expressions, inlining, parts, words
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.choices import Choice, Offer, Region
from tfmatrix.shrink.goal import Clue
from tfmatrix.shrink.graph import Cuts
from tfmatrix.shrink.layout import layout
from tfmatrix.shrink.plain_form import plain_form
from tfmatrix.shrink.tries import Tried, Tries

_SPLIT_SINGLY = 3
PUBLISHING: tuple[Callable[[Candidate], Offer], ...] = (
    layout,
    words.neutral_strings,
    partial(words.neutral_words, same_shape=False),
    partial(words.neutral_words, same_shape=True),
    layout,
)


class OutOfTime(Exception):
    """The time limit has passed."""


@dataclass(frozen=True)
class _Try:
    group: Sequence[Choice]
    candidate: Candidate
    base: Candidate
    verdict: Future[Tried]


class Shrinker:
    """`best` always shows the bug, with `runs`. `tell` is called after each try."""

    def __init__(
        self,
        tries: Tries,
        best: Candidate,
        runs: Sequence[CellRun],
        pool: Executor,
        jobs: int,
        deadline: float,
        tell: Callable[["Shrinker"], None],
    ) -> None:
        self.best, self.runs = best, runs
        self.goal = tries.goal
        self.count = 0
        self._tries = tries
        self._pool = pool
        self._jobs = jobs
        self._deadline = deadline
        self._tell = tell
        self._known: dict[str, Future[Tried]] = {}
        self._passed = {best.digest}  # so that no two passes undo each other for ever
        self._refused: dict[Hashable, bool] = {}  # choices that failed by themselves, and whether that lasts

    def shrink(self) -> None:
        settled = None
        while settled is not self.best:
            settled = self.best
            # After each gain the offers start again, for the new candidate. Refusals are remembered.
            while any(map(self._take_from, cutting(self.best, self.goal.clue(self.best, self.runs)))):
                continue
            # What could not be dropped early on may be free by now.
            self._refused = {key: lasting for key, lasting in self._refused.items() if lasting}
        for offer in PUBLISHING:
            self._refused.clear()
            self._take_from(offer(self.best))

    def _take_from(self, offer: Offer) -> bool:
        """Try an offer, and say whether it helped.

        Tries count in their order, so that a run can be repeated.
        """
        first = self.best
        fresh = ([choice for choice in group if choice.key not in self._refused] for group in offer.groups)
        waiting: deque[Sequence[Choice]] = deque(filter(None, fresh))
        running: deque[_Try] = deque()
        taken: list[Choice] = []
        while waiting or running:
            if time.monotonic() > self._deadline:
                raise OutOfTime
            if waiting and len(running) < self._jobs:
                group = waiting.popleft()
                if (candidate := offer.build([*taken, *group])).digest not in self._passed:
                    running.append(_Try(group, candidate, self.best, self._started(candidate)))
                continue
            done = running.popleft()
            verdict = done.verdict.result()
            if verdict.runs and done.base is self.best:
                taken += done.group
                self.best, self.runs = done.candidate, verdict.runs
                self._passed.add(self.best.digest)
            elif verdict.runs:
                waiting.appendleft(done.group)  # it may not hold together with what was taken meanwhile
            else:
                parts = _split(done.group, verdict.blamed)
                waiting.extendleft(reversed(parts))
                again = {choice.key for part in parts for choice in part}
                self._refused |= {c.key: offer.is_lasting for c in done.group if c.key not in again}
            self._tell(self)
        return self.best is not first

    def _started(self, candidate: Candidate) -> Future[Tried]:
        if candidate.digest not in self._known:
            if cells := self._tries.cells(candidate):
                self.count += 1
                self._known[candidate.digest] = self._pool.submit(self._tries.judge, cells)
            else:
                self._known[candidate.digest] = Future()
                self._known[candidate.digest].set_result(Tried())
        return self._known[candidate.digest]


def _split(group: Sequence[Choice], blamed: frozenset[str]) -> list[Sequence[Choice]]:
    """What to try in place of a group that failed. An engine's complaint usually names what it misses."""
    if len(group) == 1:
        return []
    if named := [choice for choice in group if choice.name in blamed]:
        rest = [choice for choice in group if choice.name not in blamed]
        # A name that several share may be needed in only one place.
        shared = [c for c in named if sum(other.name == c.name for other in named) > 1]
        return [part for part in (rest, *([choice] for choice in shared)) if part]
    if len(group) <= _SPLIT_SINGLY:
        return [[choice] for choice in group]
    return [group[: len(group) // 2], group[len(group) // 2 :]]


def cutting(best: Candidate, clue: Clue) -> Iterator[Offer]:
    # While the configuration is large each try is slow, so the first two passes are tried as one.
    unnamed = parts.files(best, named=False)
    if any(unnamed.groups):
        yield Cuts(unnamed.build(unnamed.groups[0])).slice(clue, "with files")
    yield unnamed
    graph = Cuts(best)
    yield graph.slice(clue, "alone")
    yield plain_form(best)
    yield graph.unused(clue)
    yield from parts.json_elements(best)
    yield parts.files(best, named=True)
    # Each cut at the place of the bug may free all that lies behind it, so that comes before the rest.
    focus = Region(best, graph.focus(clue), clue)
    yield from parts.elements(focus)
    yield expressions.references(focus)
    yield expressions.static_blocks(best)
    yield expressions.simpler(focus, only_referring=True)
    whole = Region(best, None, clue)
    yield inlining.modules(best)
    yield from parts.elements(whole)
    yield expressions.references(whole)
    yield inlining.values(best)
    yield graph.with_users(clue)
    yield parts.lines(best)
    yield expressions.as_outputs(best)
    yield expressions.simpler(whole, only_referring=False)
