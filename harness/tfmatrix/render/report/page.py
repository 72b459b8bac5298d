"""What the page shows: its cases, its modules, and the data that its script answers from."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tfmatrix.history.cell_state import CellState
from tfmatrix.history.snapshot import Snapshot
from tfmatrix.model.status import INCOMPLETE, SURPRISES, UNJUDGED, WORDS
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.model.words import observed, shortened, stand_ins, steps_in_words
from tfmatrix.render.grid import CaseRows, by_engine, in_order, lay_out
from tfmatrix.render.marks import MARKS, mark_of
from tfmatrix.render.report.bug_ranges import Sentence, deciding, evidence_of, sentences
from tfmatrix.render.report.trend import LETTERS, Trend
from tfmatrix.text import printable

_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f\x7f]+", re.IGNORECASE)
_LONGEST_TEXT = 4000
_MOST_DIAGNOSTICS = 20


def link_of(case: CaseRows) -> str | None:
    """Only a web address may be followed; anything else is shown as text."""
    return case.issue if case.issue and _WEB_ADDRESS.fullmatch(case.issue) else None


def ranges_of(case: CaseRows) -> list[tuple[str, Sentence]]:
    """Each sentence, after the variants that share it. A case's only variant goes unnamed."""
    variants, found = case.variants, defaultdict(list)
    for variant, cells in variants.items():
        for sentence in sentences(cells):
            found[sentence].append(variant)
    return [(", ".join(names) if len(variants) > 1 else "", sentence) for sentence, names in found.items()]


def steps_of(case: CaseRows) -> list[str]:
    """The longest list of steps that each variant got through."""
    furthest = []
    for cells in case.variants.values():
        if results := [cell.result for cell in cells if cell.result and cell.result.steps]:
            furthest.append(max(results, key=lambda result: len(result.steps)))
    return list(dict.fromkeys(map(steps_in_words, furthest)))


def differing(case: CaseRows) -> set[str]:
    """The variants that do not behave alike on all engines and providers."""
    found = set()
    for variant, cells in case.variants.items():
        endings = {(mark_of(c), c.result.outcome, c.result.step) for c in cells if c.result and c.result.ran}
        if len(endings) > 1:
            found.add(variant)
    return found


@dataclass(frozen=True)
class Page:
    """A snapshot, arranged for the page."""

    snapshot: Snapshot
    trend: Trend

    @cached_property
    def cases(self) -> list[CaseRows]:
        """A check's cells stand under their modules instead."""
        run = self.snapshot.run.number
        checked = {cell.id for module in self.snapshot.modules for cell in module.cells if cell.run == run}
        cases = lay_out(cell for cell in self.snapshot.cells if cell.id not in checked).cases
        return sorted(cases, key=lambda case: case.name)

    @cached_property
    def tags(self) -> list[str]:
        return sorted({tag for case in self.cases for tag in case.tags})

    @cached_property
    def ranges(self) -> dict[str, list[tuple[str, Sentence]]]:
        return {case.name: ranges_of(case) for case in self.cases}

    @cached_property
    def cells(self) -> list[tuple[str, CellState]]:
        """Each with its module's folder, if it has one."""
        checked = [(module.folder, cell) for module in self.snapshot.modules for cell in module.cells]
        own = [("", cell) for case in self.cases for row in case.rows for cell in row.cells.values()]
        return own + checked

    def number(self, cell: CellState, folder: str | None = None) -> int:
        """Its place in the data. Two modules of one name have cells of one id."""
        return self._numbers[folder, cell.id, cell.run]

    @cached_property
    def _numbers(self) -> dict[tuple[str | None, str, int], int]:
        numbered = enumerate(self.cells)
        return {(key, c.id, c.run): number for number, (folder, c) in numbered for key in (None, folder)}

    @cached_property
    def choices(self) -> dict[str, Any]:
        """The releases that a reader can pick, newest first. Without a rule there is nothing to answer."""
        judged = [cell for cell in self.snapshot.cells if cell.status not in UNJUDGED]
        releases = in_order(r for cell in judged for r in cell.name.releases if r.version)
        releases = releases if self.snapshot.run.of_matrix else []
        providers = defaultdict(list)
        for release in reversed(releases):
            if release.name not in ENGINES:
                providers[release.name].append(release.text)
        engines = by_engine(release for release in releases if release.name in ENGINES)
        return {"engines": engines, "providers": dict(sorted(providers.items()))}

    def data(self) -> dict[str, Any]:
        """Thousands of cells say the same, so each value is held once, in `pool`."""
        pool: dict[str, int] = {}

        def pooled(value: object) -> int:
            return pool.setdefault(json.dumps(value), len(pool))

        cells = []
        for folder, cell in self.cells:
            story, toolchain = details_of(cell)
            flags = {
                "module": folder,
                "strip": "" if folder else self.trend.strips[cell.id],
                "evidence": evidence_of(cell),
                "surprises": cell.status in SURPRISES,
                "new": bool(cell.change),
                "unrun": cell.status in INCOMPLETE,
            }
            seconds = cell.result.seconds if cell.result else 0
            cells.append([pooled(story | flags), pooled(toolchain), seconds])
        return {
            "statuses": {letter: vars(MARKS[status]) for status, letter in LETTERS.items()},
            "runs": [f"Run {bar.run.number}, {bar.run.when}" for bar in self.trend.bars],
            "providers": safe(self.choices["providers"]),
            "cases": [safe(self._case(case)) for case in self.cases],
            "pool": [safe(json.loads(value)) for value in pool],
            "cells": cells,
        }

    def _case(self, case: CaseRows) -> dict[str, Any]:
        ranges = self.ranges[case.name]
        return {
            "name": case.name,
            "title": case.title,
            "link": link_of(case),
            "tags": case.tags,
            "ranges": [[variants, sentence.text, sorted(sentence.engines)] for variants, sentence in ranges],
            "deciding": {variant: deciding(cells) for variant, cells in case.variants.items()},
            "differing": sorted(differing(case)),
        }


def details_of(cell: CellState) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its story and its toolchain, apart, since each is shared with many other cells."""
    result, change, mark = cell.result, cell.change, mark_of(cell)
    own = cell.id.rpartition("/")[2]
    story: dict[str, Any] = {
        "case": cell.name.case,
        "variant": cell.name.variant,
        "mark": {"name": mark.name, "symbol": mark.symbol, "words": mark.words},
        "olderRun": cell.run if cell.older else None,
        "was": f"{WORDS[change.before]} (run {change.since})" if change and change.before else None,
        "causes": change.causes if change else None,
        "repeat": cell.last.repeat.split(own) if cell.last and cell.last.repeat else None,
    }
    toolchain: dict[str, Any] = {"own": own, "toolchain": cell.name.toolchain, "releases": cell.name.releases}
    if result:
        diagnostics = [*result.errors, *result.warnings]
        last = result.steps[-1] if result.steps else None
        story |= {
            "expected": result.expected if result.verdict or not result.ran else "no rule applies",
            "observed": observed(result),
            "note": result.note,
            "steps": steps_in_words(result),
            "mismatches": [mismatch.text for mismatch in result.mismatches],
            "diagnostics": [vars(diagnostic) for diagnostic in diagnostics[:_MOST_DIAGNOSTICS]],
            "moreDiagnostics": len(diagnostics[_MOST_DIAGNOSTICS:]),
            "outputs": result.outputs,
            "actions": result.actions,
            "printed": last and last.stdout,
            "tests": last and last.tests,
            "standIns": stand_ins([result]),
            "refused": result.refused,
            "schemaOnly": cell.schema_only,
            "emulated": cell.emulated,
            "runtime": result.runtime,
            # Where all is as expected the diagnostics say enough, and the page stays small.
            "commands": [vars(c) for c in result.commands if result.surprise or result.incomplete],
        }
        toolchain["builds"] = [vars(build) for build in (result.engine, *result.providers)]
    return {key: value for key, value in story.items() if value}, toolchain


def safe(value: Any) -> Any:
    """The value with each text in it printable, and of a length to read."""
    if isinstance(value, str):
        return printable(shortened(value, _LONGEST_TEXT))
    if isinstance(value, dict):
        return {printable(key): safe(item) for key, item in value.items()}
    return [safe(item) for item in value] if isinstance(value, list | tuple) else value
