"""Checked modules: what is stored of one, and where each stands after all of its checks."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from tfmatrix.history import documents, entries
from tfmatrix.history.cell_state import CellState
from tfmatrix.history.database import Database
from tfmatrix.history.entries import Entry
from tfmatrix.history.runs import Run, entries_of
from tfmatrix.model.names import parse_cell
from tfmatrix.model.status import INCOMPLETE


@dataclass(frozen=True)
class DeclaredRange:
    """The versions that a folder declares for an engine or a provider, and whether that is true."""

    folder: str  # within the module
    package: str
    constraint: str  # empty if there is none
    place: str
    verdict: Literal["false", "holding", "untested", "undeclared"]
    evidence: str = ""


@dataclass(frozen=True, kw_only=True)
class CheckedModule:
    """What one check found about one module."""

    folder: Path
    cells: tuple[str, ...]
    declarations: tuple[DeclaredRange, ...]
    narrowed: bool = False  # it tried less than a full check does
    summary: str = ""
    problems: tuple[str, ...] = ()  # what failed the check besides false declarations, a line each

    def to_json(self) -> dict[str, Any]:
        declarations = [vars(declared) for declared in self.declarations]
        return {
            "cells": self.cells,
            "declarations": declarations,
            "narrowed": self.narrowed,
            "summary": self.summary,
            "problems": self.problems,
        }


@dataclass
class ModuleState:
    """A module's last full check, with each narrowed check since laid over it."""

    folder: str
    run: Run  # its last check
    summary: str
    problems: list[str] = field(default_factory=list)
    declarations: list[DeclaredRange] = field(default_factory=list)
    cells: list[CellState] = field(default_factory=list)


def checked_modules(database: Database, runs: list[Run]) -> list[ModuleState]:
    """Every module that these runs checked."""
    modules: dict[str, ModuleState] = {}
    settled: set[str] = set()  # the folders whose last full check has been read
    for run in (run for run in reversed(runs) if run.kind == "modules" and not run.interrupted):
        stored = documents.of_run(database, run, "module")
        if stored and stored.keys() <= settled:
            continue
        found = entries_of(database, run)
        for folder, body in (stored or _by_case(found, modules)).items():
            if folder not in settled:
                module = modules.setdefault(folder, ModuleState(folder, run, body["summary"]))
                _lay_under(database, module, run, body, found)
            if not body["narrowed"]:
                settled.add(folder)
    return sorted(modules.values(), key=lambda module: module.folder)


def _by_case(found: dict[str, Entry], later: dict[str, ModuleState]) -> dict[str, Any]:
    """A check that stored only its cells, as 0.1.0 did, knows a module by its name alone."""
    known = {cell.name.case for module in later.values() for cell in module.cells} | later.keys()
    cases = defaultdict(list)
    for cell in found:
        cases[parse_cell(cell).case].append(cell)
    return {
        name: CheckedModule(folder=Path(name), cells=tuple(cells), declarations=()).to_json()
        for name, cells in cases.items()
        if name not in known
    }


def _lay_under(
    database: Database, module: ModuleState, run: Run, body: dict[str, Any], found: dict[str, Entry]
) -> None:
    """Add what a check found to what the later ones did. Its trouble stands until those cells run again."""
    shown = {cell.id for cell in module.cells}
    own = [found[cell] for cell in dict.fromkeys(body["cells"]) if cell in found and cell not in shown]
    if run is not module.run and body["narrowed"]:  # a version that was asked for once, and could not be had
        own = [entry for entry in own if entry.behaviour]
    module.cells += [_state(database, entry, module.run) for entry in own]
    stands = run is module.run or any(entry.status in ("fails", *INCOMPLETE) for entry in own)
    problems = [problem for problem in body["problems"] if stands and problem not in module.problems]
    module.problems += [_dated(problem, run, module) for problem in problems]
    later = {(declared.folder, declared.package): declared for declared in module.declarations}
    for old in (DeclaredRange(**declared) for declared in body["declarations"]):
        new = later.get((old.folder, old.package))
        if new is None or _outweighs(old, new, stands):
            evidence = _dated(old.evidence, run, module)
            later[old.folder, old.package] = replace(old, place=(new or old).place, evidence=evidence)
    module.declarations = list(later.values())


def _outweighs(old: DeclaredRange, narrowed: DeclaredRange, failures_stand: bool) -> bool:
    if narrowed.constraint != old.constraint or narrowed.verdict == "false":
        return False
    return (
        failures_stand
        if old.verdict == "false"
        else (old.verdict, narrowed.verdict) == ("holding", "untested")
    )


def _dated(text: str, run: Run, module: ModuleState) -> str:
    return text if run is module.run else f"{text} (run {run.number})".strip()


def _state(database: Database, entry: Entry, last_check: Run) -> CellState:
    result, older = entries.result_of(database, entry), entry.run != last_check.number
    return CellState(entry.cell, parse_cell(entry.cell), entry.status, result, entry.run, older, last=result)
