"""Filling the templates. Every value is escaped for its format on the way out, so that none can be missed."""

import base64
import hashlib
import re
from collections.abc import Callable
from importlib.resources import files
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tfmatrix.history import History
from tfmatrix.history.snapshot import Snapshot
from tfmatrix.model.status import EXCUSED, INCOMPLETE, SURPRISES, WORDS, Status
from tfmatrix.model.words import observed, summarise
from tfmatrix.render import news
from tfmatrix.render.report.details import details_of
from tfmatrix.render.report.grid import lay_out
from tfmatrix.render.report.ranges import affected
from tfmatrix.render.report.trend import LETTERS, trend_of
from tfmatrix.text import counted, printable

GLYPHS: dict[Status, str] = {
    "pass": "✓",
    "known": "✕",
    "refused": "⊘",
    "unsupported": "…",
    "neutral": "○",
    "works": "✓",
    "fails": "✕",
    "regressed": "R",
    "fixed": "F",
    "changed": "C",
    "error": "E",
    "blocked": "B",
    "unavailable": "?",
    "not-run": "∅",
    "skipped": "-",
    "optional": "·",
}
# Inline syntax, and what turns bare text into a link. No template starts a line with a value.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~$#@]|:(?=//)|(?<=www)\.")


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
    environment.globals.update(
        GLYPHS=GLYPHS, WORDS=WORDS, SURPRISES=SURPRISES, INCOMPLETE=INCOMPLETE, EXCUSED=EXCUSED
    )
    environment.globals.update(affected=affected, counted=counted, observed=observed)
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
    schema_only = sum(cell.schema_only for cell in snapshot.cells)
    return f"{text} ({schema_only:,} schema only)" if schema_only else text


def render_all(history: History, snapshot: Snapshot) -> dict[str, str]:
    trend = trend_of(history.database, snapshot)
    script = _asset("page.js")
    context = {
        "project": history.root.resolve().name,
        "snapshot": snapshot,
        "run": snapshot.run,
        "tone": news.tone(snapshot),
        "headline": news.headline(snapshot),
        "alarms": news.alarms(snapshot),
        "notes": news.notes(snapshot),
        "sections": news.sections(snapshot),
        "grid": lay_out(snapshot.cells),
        "badge": _badge_text(snapshot),
        "trend": trend,
        "style": _asset("page.css"),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "numbers": {cell.id: number for number, cell in enumerate(snapshot.cells)},
        "data": {
            "statuses": {s: {"words": WORDS[s], "glyph": GLYPHS[s], "letter": LETTERS[s]} for s in WORDS},
            "runs": [f"Run {bar.run.number}, {bar.run.when}" for bar in trend.bars],
            "cells": [{"id": c.id, **details_of(c, trend.strips[c.id])} for c in snapshot.cells],
        },
    }
    markup = _environment(_for_markup, autoescape=True)
    markdown = _environment(_for_markdown, autoescape=False)
    return {
        name: (markdown if name.endswith(".md") else markup).get_template(f"{name}.j2").render(context)
        for name in ("index.html", "summary.md", "matrix.md", "junit.xml", "badge.svg")
    }
