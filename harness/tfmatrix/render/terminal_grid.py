"""The grid on a terminal, in as many bands as its width takes."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby

from tfmatrix.history.cell_state import CellState
from tfmatrix.model.names import Release
from tfmatrix.render.console import styled
from tfmatrix.render.grid import Grid, lay_out
from tfmatrix.render.marks import MARKS, SUFFIXES, CellMark, legend, mark_of, suffixes_of

_SHORT_TITLES = {"terraform": "TF", "opentofu": "Tofu"}
_LEAST_LABEL = 20
_PARTS = ("major", "minor", "patch", "")

_Headings = tuple[str, ...]  # the last is the row's own label
_Rows = list[tuple[_Headings, dict[Release, CellState]]]
_Headers = dict[Release, list[str]]  # each column's lines


def grid_lines(cells: Sequence[CellState], width: int) -> Iterator[str]:
    grid = lay_out(cells)
    rows = _labelled(grid)
    longest = max(2 * (len(headings) - 1) + len(headings[-1]) for headings, _ in rows) + 1
    whole = {engine: [engine.text] for engine in grid.columns}
    # Versions are written out where they fit, and else from top to bottom.
    stacked = {engine: engine.text.replace("-", ".", 1).split(".", 3) for engine in grid.columns}
    headers = whole if _width(whole) + min(longest, width // 2) <= width else stacked
    for band in _bands(headers, width - min(longest, _LEAST_LABEL)):
        label = max(min(longest, width - _width(band)), len(_PARTS[0]) + 1)
        yield from _header(band, label, width)
        yield from _band(rows, band, label)
        yield ""
    yield from legend_lines(cells, width)


def legend_lines(cells: Sequence[CellState], width: int, *, counts: bool = False) -> Iterator[str]:
    line, used, symbols = "", 0, _can_print_symbols()
    for mark, count in legend(cells):
        sign, words = _sign(mark, symbols), f"{count:,} {mark.words}" if counts else mark.words
        if used + len(sign) + len(words) + 1 > width:
            yield line.rstrip()
            line, used = "", 0
        line, used = f"{line}{styled(sign, mark.style)} {words}   ", used + len(sign) + len(words) + 4
    yield line.rstrip()


def _can_print_symbols() -> bool:
    symbols = "".join(mark.symbol for mark in (*MARKS.values(), *SUFFIXES))
    encoding = sys.stdout.encoding or "utf-8"
    return symbols.encode(encoding, errors="replace").decode(encoding) == symbols


def _sign(mark: CellMark, symbols: bool) -> str:
    return mark.symbol if symbols else mark.ascii


def _labelled(grid: Grid) -> _Rows:
    rows = []
    for case in grid.cases:
        for row in case.rows:
            variant = () if row.variant == "main" else (row.variant,)
            providers = () if row.providers is None else (row.providers_in_words,)
            rows.append(((case.name, *variant, *providers), row.cells))
    return rows


def _column(parts: list[str]) -> int:
    return max(2, *map(len, parts)) + 1


def _width(headers: _Headers) -> int:
    return sum(map(_column, headers.values())) + 1


def _bands(headers: _Headers, room: int) -> Iterator[_Headers]:
    engines = list(headers)
    count = -(-_width(headers) // max(room - 2, 12))
    size = -(-len(engines) // count)
    for start in range(0, len(engines), size):
        yield {engine: headers[engine] for engine in engines[start : start + size]}


def _header(headers: _Headers, label: int, width: int) -> Iterator[str]:
    names = " " * label
    for name, group in groupby(headers, lambda engine: engine.name):
        engines = list(group)
        room, title = sum(_column(headers[engine]) for engine in engines), engines[0].title
        # The last title may reach past its columns, if the line has room.
        fits = len(title) < room or (name == list(headers)[-1].name and len(names) + len(title) < width)
        names += f" {title if fits else _SHORT_TITLES[name]}".ljust(room)
    yield styled(names.rstrip(), "bold")
    depth = max(map(len, headers.values()))
    for level in range(depth):
        texts = ("".join(parts[level : level + 1]).rjust(_column(parts)) for parts in headers.values())
        part = _PARTS[level] if depth > 1 else ""
        yield styled(part.rjust(label - 1) + " ", "dim") + styled("".join(texts))


def _band(rows: _Rows, headers: _Headers, label: int) -> Iterator[str]:
    above: _Headings = ()
    symbols = _can_print_symbols()
    for headings, cells in (row for row in rows if not row[1].keys().isdisjoint(headers)):
        for level, heading in enumerate(headings[:-1]):
            if above[: level + 1] != headings[: level + 1]:
                yield styled("  " * level + heading)
        above = headings
        own = "  " * (len(above) - 1) + above[-1]
        if len(own) > label:
            yield styled(own)
            own = ""
        line, owed = styled(own.ljust(label)), 0
        for engine, parts in headers.items():
            marks = [mark_of(cell), *suffixes_of(cell)] if (cell := cells.get(engine)) else []
            signs = "".join(_sign(mark, symbols) for mark in marks) or " "
            line += " " * (_column(parts) - 1 - owed) + styled(signs, marks[0].style if marks else "")
            owed = len(signs) - 1
        yield line.rstrip()
