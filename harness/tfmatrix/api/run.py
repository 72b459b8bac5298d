"""`Harness.cells` and `Harness.run`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import Paths, Texts, VersionArguments
from tfmatrix.api.base import HarnessBase
from tfmatrix.execution import schedule
from tfmatrix.execution.preflight import preflight
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.filter import Narrowing
from tfmatrix.model.results import Exit, Result, document, exit_status
from tfmatrix.model.status import EXCUSED, EXPECTED
from tfmatrix.secrets.hashes import fingerprint


@dataclass(frozen=True)
class RunReport:
    """What `run` found."""

    results: list[Result]
    left_out: int | None = None  # how many unchanged cells did not run, with `changed`

    @property
    def status(self) -> Exit:
        return exit_status(self.results, may_be_idle=bool(self.left_out) or not self.results)

    def to_json(self) -> dict[str, Any]:
        return document(self.results) | ({} if self.left_out is None else {"left_out": self.left_out})


class RunMethods(HarnessBase):
    """Runs the cases of a project."""

    def cells(
        self,
        paths: Paths = None,
        *,
        keywords: str | None = None,
        ids: Texts = None,
        shard: str | None = None,
        **versions: Unpack[VersionArguments],
    ) -> list[Cell]:
        """The cells of the cases under `paths`, by default all. `keywords` is as pytest's -k."""
        arguments.refuse_unknown(versions, VersionArguments)
        places, flags = arguments.paths(paths), arguments.version_lists(versions)
        share = schedule.parse_shard(shard) if shard else None
        self._need_project(places)
        with self:
            narrowing = Narrowing(keywords, arguments.texts(ids))
            cells = narrowing.select(self.project.cells(places, flags, narrowing), flags)
        return schedule.shard(cells, *share) if share else cells

    def run(
        self,
        paths: Paths = None,
        *,
        keywords: str | None = None,
        ids: Texts = None,
        shard: str | None = None,
        changed: bool = False,
        **versions: Unpack[VersionArguments],
    ) -> RunReport:
        """Run and judge those cells. With `changed`, leave out the ones that were as expected last time."""
        with self.recorded("run", "matrix") as run:
            cells = self.cells(paths, keywords=keywords, ids=ids, shard=shard, **versions)
            unchanged = self._unchanged(cells) if changed else set()
            if cells := [cell for cell in cells if cell.id not in unchanged]:
                self.session.needed_builds(())  # a runtime that cannot start leaves no run in history
            whole = not (paths or keywords or ids or any(versions.values()) or changed)
            run.begin(
                [cell.id for cell in cells], schedule.parse_shard(shard) if shard else None, whole=whole
            ).add_cases(self.root, cells)
            report = RunReport(run(cells), len(unchanged) if changed else None)
            run.finish(report.status)
        return report

    def _unchanged(self, cells: Sequence[Cell]) -> set[str]:
        """The cells that last gave no cause for concern, on the very same inputs."""
        played = {cell.id: cell for cell in cells if any(b.schema for b in cell.main.toolchain.providers)}
        fingerprints = {cell.id: fingerprint(cell) for cell in cells}
        if self.settings.strict:
            return self.history.unchanged(fingerprints, (*EXPECTED, "skipped")) - played.keys()
        # A schema that could not be played then, say under --direct, may be playable now.
        retry = {
            name
            for name in self.history.unchanged({name: fingerprints[name] for name in played}, ("optional",))
            if not preflight(played[name], may_proxy=True, strict=False)
            and not ((latest := self.history.latest(name)) and latest.commands)
        }
        return self.history.unchanged(fingerprints, (*EXPECTED, *EXCUSED)) - retry
