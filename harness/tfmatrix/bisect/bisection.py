"""A whole bisect: from a variant and a range to every change of behaviour."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfmatrix.bisect.line import Line, line_of, newest_cell
from tfmatrix.bisect.search import Boundary, Search
from tfmatrix.compare.facts import RunCells
from tfmatrix.execution.provider_marks import ProviderMarks
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.plain_folder import variant_at
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.model.results import Exit, Result, document
from tfmatrix.model.versions import Version
from tfmatrix.secrets.step_words import step_word


@dataclass(frozen=True)
class Bisection:
    """What `bisect` found."""

    line: Line
    search: Search
    command: str  # repeats it

    @property
    def boundaries(self) -> list[Boundary]:
        """The changes of behaviour, without those of wording alone."""
        return [boundary for boundary in self.search.boundaries if not boundary.reworded]

    @property
    def rewordings(self) -> list[Boundary]:
        return [boundary for boundary in self.search.boundaries if boundary.reworded]

    @property
    def results(self) -> list[Result]:
        return self.search.results

    @property
    def status(self) -> Exit:
        return Exit.OK if self.search.conclusive else Exit.INCOMPLETE

    def to_json(self) -> dict[str, Any]:
        def pairs(boundaries: list[Boundary]) -> list[dict[str, str]]:
            return [{"before": str(boundary.before), "after": str(boundary.after)} for boundary in boundaries]

        return document(
            self.results,
            along=self.line.package,
            boundaries=pairs(self.boundaries),
            rewordings=pairs(self.rewordings),
            stepped_round={str(version): why for version, why in sorted(self.search.stepped_round.items())},
            not_tried=list(map(str, self.search.not_tried)),
        )


def bisect_folder(
    project: Project,
    path: Path,
    name: str | None,
    request: Request,
    run: RunCells,
    marks: ProviderMarks,
    switches: list[str],
) -> Bisection:
    """Search the variant `name` of a case, or a plain folder. `switches` are the flags that take no value."""
    variant = variant_at(project, path, request, name)
    line = line_of(variant, request.versions)
    command = request.command("bisect", str(path), *line.flags(), *switches)
    if request.steps:
        secrets = marks.secrets_of(newest_cell(variant))
        command += "".join(f" --step {step_word(step, secrets)}" for step in request.steps)

    def cell_of(version: Version) -> Cell | None:
        cell = line.cell(version)
        return cell and replace(cell, repeat=command)

    search = Search(line.releases, cell_of, run)
    search.search(everything="--all" in switches)
    return Bisection(line, search, command)
