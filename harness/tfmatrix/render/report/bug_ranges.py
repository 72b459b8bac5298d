"""Where a variant's bug began and where it was fixed. A range never spans a release that gave no answer."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from tfmatrix.history.cell_state import CellState
from tfmatrix.model.names import Release
from tfmatrix.model.status import INCOMPLETE, SURPRISES
from tfmatrix.render.grid import blocks, in_order, releases_in_words, run_in_words, runs_of
from tfmatrix.render.marks import mark_of
from tfmatrix.text import listed

# What a cell says of its case's bug. "absent" is a release without the feature.
Evidence = Literal["bug", "free", "absent", "unclear", "unrun", "skipped"]
ENGINE = "engine"
_BY_WEIGHT: tuple[Evidence, ...] = ("bug", "unclear", "free", "absent", "unrun", "skipped")
_VERBS = {"pass": "passes wrongly", "fail": "fails", "crash": "crashes", "timeout": "hangs"}

_Line = dict[Release, list[CellState]]  # the cells at each release of one package


@dataclass(frozen=True)
class Sentence:
    """One range of a bug, in words."""

    text: str
    engines: frozenset[str]  # those that it speaks of


def evidence_of(cell: CellState) -> Evidence:
    result = cell.result
    if result is None or cell.status in (*INCOMPLETE, "optional"):
        return "unrun"
    if cell.status == "skipped":
        return "skipped"
    if cell.status in ("known", "regressed") or result.bug:
        return "bug"
    if result.unsupported:
        return "absent"
    got_through = result.outcome in ("pass", "fail")
    return "free" if result.bug is False and got_through else "unclear"


def deciding(cells: list[CellState]) -> list[str]:
    """What the bug comes and goes with, all else being equal: providers by name, and ENGINE."""
    names = dict.fromkeys(release.name for cell in cells for release in cell.name.releases[1:])
    found = [name for name in (*names, ENGINE) if any(map(_is_mixed, _lines(cells, name)))]
    # Where it never goes, the case is taken to be about what it was run on most releases of.
    return found or [max((*names, ENGINE), key=lambda name: max(map(len, _lines(cells, name, apart=False))))]


def sentences(cells: list[CellState]) -> list[Sentence]:
    """For the cells of one variant. Each cell that shows the bug is in at least one."""
    axes = deciding(cells)
    lines = [
        (axis, line)
        for axis in dict.fromkeys([*axes, ENGINE])
        for line in _lines(cells, axis, apart=axes != [ENGINE])
    ]
    untold = {cell.id for cell in cells if evidence_of(cell) == "bug"}
    alike: dict[tuple[str, str, str], list[CellState]] = defaultdict(list)
    for axis, line in sorted(lines, key=lambda pair: not _is_mixed(pair[1])):
        evidence = {release: _evidence_at(members) for release, members in line.items()}
        for run in runs_of({release for release in line if evidence[release] == "bug"}, line):
            hit = [cell for release in run for cell in line[release] if evidence_of(cell) == "bug"]
            if _is_mixed(line) or any(cell.id in untold for cell in hit):
                alike[axis, run_in_words(run), _ends(run, evidence)] += hit
                untold -= {cell.id for cell in hit}
    told = sorted(alike.items(), key=lambda item: (item[0][0] == ENGINE, item[1][0].name.order))
    return [_sentence(*key, hit, cells) for key, hit in told] + _unmarked(cells)


def _lines(cells: list[CellState], axis: str, *, apart: bool = True) -> list[_Line]:
    """The cells along one package's releases: with `apart`, a line for each setting of the others."""
    lines: dict[object, _Line] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        releases = cell.name.releases
        own = releases[0] if axis == ENGINE else next((r for r in releases if r.name == axis), None)
        if own:
            others = tuple(release for release in releases if release != own) if apart else ()
            lines[own.name, others][own].append(cell)
    return list(lines.values())


def _evidence_at(cells: list[CellState]) -> Evidence:
    return min(map(evidence_of, cells), key=_BY_WEIGHT.index)


def _is_mixed(line: _Line) -> bool:
    seen = {_evidence_at(cells) for cells in line.values()}
    return "bug" in seen and not seen.isdisjoint(("free", "absent"))


def _ends(run: list[Release], evidence: dict[Release, Evidence]) -> str:
    answered = in_order(release for release in evidence if evidence[release] in ("bug", "free", "absent"))
    earlier, later = answered[: answered.index(run[0])], answered[answered.index(run[-1]) + 1 :]
    ends = []
    if not earlier:
        ends.append("start unknown")
    elif evidence[earlier[-1]] == "free":
        ends.append(f"began after {earlier[-1].text}")
    elif evidence[earlier[-1]] == "absent":
        ends.append(f"{earlier[-1].text} lacks the feature")
    fixing = next((release for release in later if evidence[release] != "absent"), None)
    if not fixing:
        ends.append("no fix seen")
    elif evidence[fixing] == "free":
        ends.append(f"fixed {'in' if _follows(fixing, run[-1]) else 'by'} {fixing.text}")
    return ", ".join(ends)


def _follows(later: Release, earlier: Release) -> bool:
    """Whether no release can lie between them."""
    if not (later.version and earlier.version):
        return False
    *series, patch = earlier.version.numbers
    return later.version.numbers == (*series, patch + 1)


def _sentence(axis: str, where: str, ends: str, hit: list[CellState], cells: list[CellState]) -> Sentence:
    results = [cell.result for cell in hit if cell.result]
    outcomes = {result.outcome for result in results}
    verbs = " or ".join(verb for outcome, verb in _VERBS.items() if outcome in outcomes)
    engines = {cell.name.releases[0] for cell in hit}
    others = {release for cell in hit for release in cell.name.releases[1:] if release.name != axis}
    tried = {release for cell in cells for release in cell.name.releases}
    words = [verbs.capitalize(), f"on {where}" if axis == ENGINE else f"with {where}"]
    if axis != ENGINE:
        words.append(f"on {releases_in_words(engines, tried)}")
    if others:
        words.append(f"with {releases_in_words(others, tried)}")
    remarks = {
        "schema-only": any(cell.schema_only for cell in hit),
        "emulated": any(cell.emulated for cell in hit),
        "unexpected": any(cell.status in SURPRISES for cell in hit),
    }
    if said := [remark for remark, holds in remarks.items() if holds]:
        words.append(f"({', '.join(said)})")
    return Sentence(" ".join(words) + (f": {ends}." if ends else "."), frozenset(e.name for e in engines))


def _unmarked(cells: list[CellState]) -> list[Sentence]:
    """Where the passes differ and no rule says which is the bug."""
    ways = defaultdict(list)
    for cell in cells:
        if (mark := mark_of(cell)).name == "alternative":
            ways[mark.symbol].append(cell)
    if not ways:
        return []
    told = (f"{way} on {listed(words for words, _ in blocks(ways[way], cells))}" for way in sorted(ways))
    engines = frozenset(cell.name.releases[0].name for members in ways.values() for cell in members)
    return [Sentence(f"Passes differently, and the bug is not marked: {'; '.join(told)}.", engines)]
