"""What two results say about an upgrade."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from tfmatrix.compare.behaviour import Behaviour
from tfmatrix.compare.changes import Change
from tfmatrix.compare.evidence import reading_of
from tfmatrix.compare.facts import RunCells, Varying, run_again, varying_facts
from tfmatrix.compare.messages import is_same_finding
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.folders import Folder, allowed
from tfmatrix.model.configuration import Declaration
from tfmatrix.model.results import NO_CHANGE, CellRun, Diagnostic, Exit, Result, document
from tfmatrix.model.stub_names import data_instances
from tfmatrix.model.toolchain import Build, Toolchain

Answer = Literal["same", "differs", "breaks", "mends", "unknown"]


@dataclass(frozen=True)
class Comparison:
    """What `diff` found."""

    folders: tuple[Folder, Folder]  # before and after
    target: Toolchain
    runs: tuple[CellRun, CellRun] = field(repr=False)
    state: bytes | None = field(repr=False)
    same_code: bool = True
    shrink: str | None = None  # the command that cuts the difference down
    show_values: bool = False
    varying: Varying = ()

    @property
    def before(self) -> Result:
        return self.runs[0].result

    @property
    def after(self) -> Result:
        return self.runs[1].result

    @property
    def has_state(self) -> bool:
        return self.state is not None

    @property
    def stubs(self) -> list[str]:
        """The data sources that a stub answered, and not the state."""
        held = {resource["type"] for resource, _ in data_instances(self.state)}
        return sorted({*self.before.stubs, *self.after.stubs} - held)

    @property
    def folder(self) -> Folder:
        return self.folders[1]

    @cached_property
    def changes(self) -> list[Change]:
        planned = self.before.outcome == self.after.outcome == "pass"
        if not planned:
            return []
        before, after = (Behaviour.of([_last_plan(run)], self.varying) for run in self.runs)
        changes = before.changes(after)
        if not (self.has_state and self.same_code):
            return changes
        # In an update that both sides have, an attribute that only one provider knows is no news.
        old, new = self.before.actions or {}, self.after.actions or {}
        pending = {address for address in old if old[address] == new.get(address) == "update"}
        return [
            c for c in changes if c.kind not in ("added", "removed") or not pending.issuperset(c.addresses)
        ]

    @cached_property
    def settled(self) -> list[str]:
        """The resources that change only by attributes which a refresh would add to the state."""
        plans = [step.actions for step in self.after.steps if step.actions is not None]
        if len(plans) < 2:
            return []
        return sorted(
            a for a, action in plans[0].items() if action not in NO_CHANGE and plans[1].get(a) == "no-op"
        )

    @property
    def answer(self) -> Answer:
        if self.before.outcome == self.after.outcome == "pass":
            return "differs" if self.changes else "same"
        if reading_of(self.runs[1], self.runs[0]).state == "fails":
            return "breaks"
        return "mends" if reading_of(self.runs[0], self.runs[1]).state == "fails" else "unknown"

    @property
    def status(self) -> Exit:
        return {"same": Exit.OK, "unknown": Exit.INCOMPLETE}.get(self.answer, Exit.SURPRISE)

    @property
    def new_warnings(self) -> list[Diagnostic]:
        old = self.before.warnings
        return [
            warning
            for warning in self.after.warnings
            if not any(is_same_finding(warning, one) for one in old)
        ]

    @property
    def excluding(self) -> list[tuple[Build, Declaration]]:
        """The declarations that would have to change for the upgrade."""
        return [
            (build, declared)
            for build in self.target.builds
            for declared in self.folder.in_force(build.name, build.version)
            if build.version and not allowed([declared], build.version)
        ]

    @property
    def results(self) -> list[Result]:
        return [self.before, self.after]

    def to_json(self) -> dict[str, Any]:
        return document(self.results) | {
            "answer": self.answer,
            "with_state": self.has_state,
            "changes": [asdict(change) for change in self.changes],
            "settled_by_refresh": self.settled,
            "new_warnings": [
                {"place": self.folder.place(w), "message": w.message} for w in self.new_warnings
            ],
            "excluded_by": [
                {"name": build.name, "constraint": d.constraint.text, "place": self.folder.place(d)}
                for build, d in self.excluding
            ],
        }


def compare_cells(
    folders: tuple[Folder, Folder],
    cells: Sequence[Cell],
    run: RunCells,
    *,
    same_code: bool,
    shrink: str | None,
) -> Comparison:
    """Run both sides and compare them. Values that differ are planned again, in case they vary anyway."""
    before, after = run(cells)
    target, inputs = cells[1].main.toolchain, cells[0].inputs
    found = Comparison(
        folders, target, (before, after), inputs.state, same_code, shrink, cells[0].hides == "marked"
    )
    if all(change.kind in ("action", "added", "removed", "unknown") for change in found.changes):
        return found
    pairs = zip(found.runs, run_again(run, cells), strict=True)
    return replace(found, varying=varying_facts([list(map(_last_plan, pair)) for pair in pairs]))


def _last_plan(run: CellRun) -> CellRun:
    """The run with only its last step: an earlier plan is only there to teach the refresh."""
    return replace(run, seen=replace(run.seen, all_steps=run.seen.all_steps[-1:]))
