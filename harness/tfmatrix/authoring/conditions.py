"""Conditions that hold for some toolchains and for none of the others."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from tfmatrix.model.selectors import Range
from tfmatrix.model.toolchain import ENGINES, refers_to
from tfmatrix.model.versions import Version
from tfmatrix.spec.rules import Versions

# For each package that it names, a box has the first and the last of its known versions that are inside.
# It holds an engine only by naming it, and any version of a provider by not naming it.
_Box = dict[str, tuple[Version, Version]]


class Space:
    """The toolchains whose behaviour is known. `edges` are bounds that someone has already chosen."""

    def __init__(self, points: Sequence[Versions], edges: Iterable[tuple[str, Version]] = ()) -> None:
        self._points = points
        self._edges = sorted(edges)
        names = dict.fromkeys([*ENGINES, *(name for point in points for name in point)])
        self._ladders: dict[str, list[Version]] = {}
        for name in names:
            if ladder := sorted({version for point in points if (version := point.get(name))}):
                self._ladders[name] = ladder

    def cover(self, inside: Sequence[Versions]) -> list[dict[str, Range]]:
        outside = [point for point in self._points if point not in inside]
        waiting, boxes = list(inside), []
        while waiting:
            grown = [self._grown(waiting[0], waiting, outside, engine_first=first) for first in (False, True)]
            box = max(grown, key=lambda box: (_count(box, waiting), -len(self._condition(box))))
            boxes.append(box)
            waiting = [point for point in waiting if not _holds(box, point)]
        return [self._condition(box) for box in boxes]

    def _grown(
        self, seed: Versions, wanted: Sequence[Versions], outside: Sequence[Versions], *, engine_first: bool
    ) -> _Box:
        box = {name: (version, version) for name, version in seed.items() if version}
        providers = [name for name in box if name not in ENGINES]
        engines = [name for name in ENGINES if name in self._ladders]
        for name in engines + providers if engine_first else providers + engines:
            without = {other: span for other, span in box.items() if other != name}
            if name in providers and not _count(without, outside):
                box = without
                continue
            spans = self._free_spans(box, name, outside)
            if own := seed.get(name):
                box[name] = next((span for span in spans if span[0] <= own <= span[1]), box[name])
            elif spans:
                widest = max((box | {name: span} for span in spans), key=lambda b: _count(b, wanted))
                whole = widest[name] == (self._ladders[name][0], self._ladders[name][-1])
                if _count(widest, wanted) > _count(box, wanted) or (whole and self._is_any(box)):
                    box = widest
        return box

    def _free_spans(self, box: _Box, name: str, outside: Sequence[Versions]) -> list[tuple[Version, Version]]:
        """The stretches of one package's versions over which the box would take in nothing from outside."""
        runs = groupby(self._ladders[name], lambda v: _count(box | {name: (v, v)}, outside) == 0)
        free = [list(versions) for is_free, versions in runs if is_free]
        return [(versions[0], versions[-1]) for versions in free]

    def _is_any(self, box: _Box) -> bool:
        return all(self._range(name, *box[name]) == "any" for name in ENGINES if name in box)

    def _condition(self, box: _Box) -> dict[str, Range]:
        every_engine = all(name in box for name in ENGINES if name in self._ladders) and self._is_any(box)
        names = [name for name in self._ladders if name in box and not (every_engine and name in ENGINES)]
        return {name: Range.parse(self._range(name, *box[name])) for name in names}

    def _range(self, name: str, first: Version, last: Version) -> str:
        ladder = self._ladders[name]
        start, end = ladder.index(first), ladder.index(last) + 1
        low = self._edge(name, ladder[start - 1], first) if start else None
        high = self._edge(name, last, ladder[end]) if end < len(ladder) else None
        if low and high:
            major, minor, patch = low.numbers[:3]
            if high.numbers == (major, minor, patch + 1):
                return f"= {low}"
            if not patch and high.numbers == (major, minor + 1, 0):
                return f"{major}.{minor}.x"
        terms = [f"{sign} {_short(bound)}" for sign, bound in ((">=", low), ("<", high)) if bound]
        return ", ".join(terms) or "any"

    def _edge(self, name: str, before: Version, after: Version) -> Version:
        """Where the change is taken to be: at a bound already chosen, else at the roundest version."""
        chosen = [edge for written, edge in self._edges if refers_to(written, name)]
        rounded = [Version((after.numbers[0], 0, 0)), Version((*after.series, 0)), after]
        return next(edge for edge in chosen + rounded if before < edge <= after)


def _short(version: Version) -> str:
    return str(version).removesuffix(".0")


def _holds(box: _Box, point: Mapping[str, Version | None]) -> bool:
    needed = [name for name in ENGINES if name in point] + [name for name in box if name not in ENGINES]
    for name in needed:
        version = point.get(name)
        if not (name in box and version and box[name][0] <= version <= box[name][1]):
            return False
    return True


def _count(box: _Box, points: Sequence[Versions]) -> int:
    return sum(_holds(box, point) for point in points)
