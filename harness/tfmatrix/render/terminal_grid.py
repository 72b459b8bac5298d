"""The grid of cases against engine versions, in as many bands as the terminal's width takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from tfmatrix.model.names import Release
from tfmatrix.model.results import Result
from tfmatrix.model.status import WORDS, Status, status_of
from tfmatrix.model.toolchain import ENGINE_TITLES, short_name
from tfmatrix.render.console import styled

_MARKS: dict[Status, tuple[str, str]] = {
    "pass": ("✓", "green"),
    "known": ("x", "cyan"),
    "refused": ("⊘", "green"),
    "unsupported": ("…", "dim"),
    "neutral": ("○", ""),
    "works": ("✓", "green"),
    "fails": ("x", "red"),
    "regressed": ("R", "red bold"),
    "fixed": ("F", "magenta bold"),
    "changed": ("C", "red bold"),
    "error": ("E", "yellow bold"),
    "blocked": ("B", "yellow bold"),
    "unavailable": ("?", "yellow bold"),
    "skipped": ("-", "dim"),
    "optional": ("·", "dim"),
}
_SHORT_TITLES = {"terraform": "TF", "opentofu": "Tofu"}
_SCHEMA_ONLY = "*"
_LEAST_LABEL = 20
_PARTS = ("major", "minor", "patch", "")


@dataclass(frozen=True)
class _Row:
    headings: tuple[str, ...]  # the last is the row's own label
    cells: dict[Release, Result]


def grid(results: Sequence[Result], width: int) -> Iterator[str]:
    rows = list(_rows(results))
    engines = sorted({engine for row in rows for engine in row.cells}, key=lambda engine: engine.order)
    longest = max(2 * (len(row.headings) - 1) + len(row.headings[-1]) for row in rows) + 1
    whole = {engine: [engine.text] for engine in engines}
    # Versions are written out where they fit, and else from top to bottom.
    stacked = {engine: engine.text.replace("-", ".", 1).split(".", 3) for engine in engines}
    headers = whole if _width(whole) + min(longest, width // 2) <= width else stacked
    for band in _bands(headers, width - min(longest, _LEAST_LABEL)):
        label = max(min(longest, width - _width(band)), len(_PARTS[0]) + 1)
        yield from _band(rows, band, label, width)
        yield ""
    yield from _legend(results, width)


def _rows(results: Sequence[Result]) -> Iterator[_Row]:
    variants: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        variants[result.case, result.variant].append(result)
    for (case, variant), members in variants.items():
        headings = (case,) if variant == "main" else (case, variant)
        if len({_engine(result) for result in members}) == len(members):
            yield _Row(headings, {_engine(result): result for result in members})
            continue
        by_providers: dict[tuple[Release, ...], dict[Release, Result]] = defaultdict(dict)
        for result in members:
            providers = tuple(Release(short_name(p.name), p.version or "built in") for p in result.providers)
            by_providers[providers][_engine(result)] = result
        for providers in sorted(by_providers, key=lambda releases: [release.order for release in releases]):
            yield _Row((*headings, ", ".join(map(str, providers))), by_providers[providers])


def _engine(result: Result) -> Release:
    return Release(result.engine.name, result.engine.version or "")


def _column(parts: list[str]) -> int:
    return max(2, *map(len, parts)) + 1


def _width(headers: dict[Release, list[str]]) -> int:
    return sum(map(_column, headers.values())) + 1


def _bands(headers: dict[Release, list[str]], room: int) -> Iterator[dict[Release, list[str]]]:
    engines = list(headers)
    count = -(-_width(headers) // max(room - 2, 12))
    size = -(-len(engines) // count)
    for start in range(0, len(engines), size):
        yield {engine: headers[engine] for engine in engines[start : start + size]}


def _band(rows: list[_Row], headers: dict[Release, list[str]], label: int, width: int) -> Iterator[str]:
    names = " " * label
    for name, engines in groupby(headers, lambda engine: engine.name):
        room = sum(_column(headers[engine]) for engine in engines)
        title = ENGINE_TITLES[name]
        # The last title may reach past its columns, if the line has room.
        fits = len(title) < room or (name == list(headers)[-1].name and len(names) + len(title) < width)
        names += f" {title if fits else _SHORT_TITLES[name]}".ljust(room)
    yield styled(names.rstrip(), "bold")
    depth = max(map(len, headers.values()))
    for level in range(depth):
        texts = ("".join(parts[level : level + 1]).rjust(_column(parts)) for parts in headers.values())
        yield styled((_PARTS[level] if depth > 1 else "").rjust(label - 1) + " ", "dim") + styled(
            "".join(texts)
        )
    above: tuple[str, ...] = ()
    for row in (row for row in rows if not row.cells.keys().isdisjoint(headers)):
        for level, heading in enumerate(row.headings[:-1]):
            if above[: level + 1] != row.headings[: level + 1]:
                yield styled("  " * level + heading)
        above = row.headings
        own = "  " * (len(above) - 1) + above[-1]
        if len(own) > label:
            yield styled(own)
            own = ""
        line, owed = styled(own.ljust(label)), 0
        for engine, parts in headers.items():
            result = row.cells.get(engine)
            mark, style = _MARKS[status_of(result)] if result else (" ", "")
            suffix = _SCHEMA_ONLY if result and result.ran and result.schema_only else ""
            line += " " * (_column(parts) - 1 - owed) + styled(mark + suffix, style)
            owed = len(suffix)
        yield line.rstrip()


def _legend(results: Sequence[Result], width: int) -> Iterator[str]:
    present = {status_of(result) for result in results}
    entries = [(mark, style, WORDS[status]) for status, (mark, style) in _MARKS.items() if status in present]
    if any(result.ran and result.schema_only for result in results):
        entries.append((_SCHEMA_ONLY, "", "schema-only"))
    line, used = "", 0
    for mark, style, words in entries:
        if used + len(words) + 2 > width:
            yield line.rstrip()
            line, used = "", 0
        line, used = f"{line}{styled(mark, style)} {words}   ", used + len(words) + 5
    yield line.rstrip()
