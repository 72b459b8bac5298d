"""A whole bisect: from a variant and a range to every change of behaviour."""

from dataclasses import dataclass, replace
from typing import Any

from tfmatrix.bisect.line import Line
from tfmatrix.bisect.search import Boundary, Search
from tfmatrix.compare.behaviour import Run
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import Exit, Result, document
from tfmatrix.model.versions import Version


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


def bisect_line(line: Line, run: Run, command: str, *, everything: bool) -> Bisection:
    def cell_of(version: Version) -> Cell | None:
        cell = line.cell(version)
        return cell and replace(cell, repeat=command)

    search = Search(line.releases, cell_of, run)
    search.search(everything=everything)
    return Bisection(line, search, command)
