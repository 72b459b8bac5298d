"""Filling the templates. Every value is escaped for its format on the way out, so that none can be missed."""

import base64
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from itertools import groupby
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tfmatrix.history import History
from tfmatrix.history.cell_state import CellState
from tfmatrix.history.snapshot import Snapshot
from tfmatrix.model.names import Release
from tfmatrix.model.status import EXCUSED, INCOMPLETE, SURPRISES
from tfmatrix.model.words import observed, stand_ins, steps_in_words, steps_that_ran, summarise
from tfmatrix.render import news
from tfmatrix.render.grid import Row, by_engine, in_order, lay_out, releases_in_words
from tfmatrix.render.marks import legend, mark_of, suffixes_of
from tfmatrix.render.report.page import Page, link_of, steps_of
from tfmatrix.render.report.trend import trend_of
from tfmatrix.text import counted, printable, stretch

_SCRIPTS = ("common.js", "panel.js", "answer.js", "cases.js", "address.js")
# Inline syntax, and what turns bare text into a link. No template starts a line with a value.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~$#@]|:(?=//)|(?<=www)\.")
# Up to here, each release has a column or a row of its own.
_FEW_COLUMNS = 6
_FEW_ROWS = 6


def _for_markup(value: object) -> object:
    return printable(value) if type(value) is str else value


def _for_markdown(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(str(value)).replace("\n", " "))


def _environment(finalize: Callable[[object], object], *, autoescape: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("tfmatrix.render.report"),
        autoescape=autoescape,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["address"] = lambda url: Markup(quote(url, safe=":/?#=&%+@,;", errors="replace"))
    environment.globals.update(SURPRISES=SURPRISES, INCOMPLETE=INCOMPLETE, EXCUSED=EXCUSED)
    helpers = (
        counted,
        lay_out,
        legend,
        link_of,
        mark_of,
        observed,
        stand_ins,
        steps_in_words,
        steps_of,
        suffixes_of,
        tables_of,
    )
    environment.globals.update({helper.__name__: helper for helper in helpers})
    return environment


def _asset(name: str) -> Markup:
    return Markup((files("tfmatrix.render.report") / "templates" / name).read_text(encoding="utf-8"))


def _badge_text(snapshot: Snapshot) -> str:
    """Only the worst news fits."""
    parts = summarise(snapshot.counts).split(", ")
    surprises = sum(bool(snapshot.counts[status]) for status in SURPRISES)
    text = ", ".join(parts[: surprises or (2 if news.tone(snapshot) == "neutral" else 1)])
    if not surprises and news.alarms(snapshot):
        text = "incomplete"
    counts = {
        "schema only": sum(cell.schema_only for cell in snapshot.cells),
        "emulated": sum(cell.emulated for cell in snapshot.cells),
    }
    remarks = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    return f"{text} ({remarks})" if remarks else text


def render_all(history: History, snapshot: Snapshot) -> dict[str, str]:
    trend = trend_of(history.database, snapshot)
    script = Markup("\n").join(map(_asset, _SCRIPTS))
    context = {
        "project": history.root.resolve().name,
        "snapshot": snapshot,
        "run": snapshot.run,
        "tone": news.tone(snapshot),
        "headline": news.headline(snapshot),
        "alarms": news.alarms(snapshot),
        "notes": news.notes(snapshot),
        "sections": news.sections(snapshot),
        "steps": steps_that_ran(snapshot.results),
        "page": Page(snapshot, trend),
        "grid": lay_out(sorted(snapshot.cells, key=lambda cell: cell.name.case)),
        "checked": [module for module in snapshot.modules if module.run == snapshot.run],
        "badge": _badge_text(snapshot),
        "trend": trend,
        "style": _asset("page.css"),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    markup = _environment(_for_markup, autoescape=True)
    markdown = _environment(_for_markdown, autoescape=False)
    return {
        name: (markdown if name.endswith(".md") else markup).get_template(f"{name}.j2").render(context)
        for name in ("index.html", "summary.md", "matrix.md", "junit.xml", "badge.svg")
    }


@dataclass(frozen=True)
class FoldedRow:
    """One row of the grid, or several that are alike."""

    variant: str
    providers: str
    blocks: list[list[CellState]]  # for each column its cells, which look alike; the newest is last


@dataclass(frozen=True)
class Table:
    """One engine's part of a case. It has no empty row or column."""

    engine: str
    columns: list[str]
    rows: list[FoldedRow]


def tables_of(rows: list[Row]) -> list[Table]:
    engines = in_order(engine for row in rows for engine in row.cells)
    tables = []
    for title, releases in by_engine(engines):
        own = [row for row in rows if not row.cells.keys().isdisjoint(releases)]
        columns = _columns(own, releases, fold=len(engines) > _FEW_COLUMNS)
        folded = [_folded(group, columns, rows) for group in _like_rows(own, releases)]
        tables.append(Table(title, [stretch([r.text for r in column]) for column in columns], folded))
    return tables


def _look(cell: CellState | None) -> object:
    if cell is None:
        return None
    said = cell.result and (cell.result.step, cell.result.expected)
    return mark_of(cell), suffixes_of(cell), bool(cell.change), said


def _columns(rows: list[Row], releases: list[Release], *, fold: bool) -> list[list[Release]]:
    groups = groupby(releases, lambda r: [_look(row.cells.get(r)) for row in rows] if fold else r)
    return [list(group) for _, group in groups]


def _like_rows(rows: list[Row], releases: list[Release]) -> list[list[Row]]:
    """Only rows that differ in their last provider are folded, so that a range holds all that it names."""

    def likeness(row: Row) -> object:
        others = row.providers and (row.providers[:-1], row.providers[-1].name)
        return row.variant, others, [_look(row.cells.get(release)) for release in releases]

    if len(rows) <= _FEW_ROWS:
        return [[row] for row in rows]
    return [list(group) for _, group in groupby(rows, likeness)]


def _folded(group: list[Row], columns: list[list[Release]], all_rows: list[Row]) -> FoldedRow:
    variant = group[0].variant
    blocks = []
    for column in columns:
        blocks.append([row.cells[release] for row in group for release in column if release in row.cells])
    used = {release for block in blocks for cell in block for release in cell.name.releases[1:]}
    cells = (cell for row in all_rows if row.variant == variant for cell in row.cells.values())
    tried = {release for cell in cells for release in cell.name.releases[1:]}
    built_in = "built in" if group[0].providers == () else ""
    return FoldedRow(variant, releases_in_words(used, tried) or built_in, blocks)
