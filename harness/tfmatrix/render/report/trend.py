"""The last runs: a bar for each, and a strip for each cell."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass

from tfmatrix.history.database import Database
from tfmatrix.history.runs import Run, moment, statuses_of
from tfmatrix.history.snapshot import Snapshot
from tfmatrix.model.names import parse_cell
from tfmatrix.model.status import EXCUSED, INCOMPLETE, SURPRISES, WORDS, Status
from tfmatrix.model.words import summarise

RUNS_SHOWN = 30
LETTERS = {status: chr(ord("a") + index) for index, status in enumerate(WORDS)}
# From the bottom of a bar up, so that the trouble of each run starts from one line.
_LAYERS: dict[str, tuple[Status, ...]] = {
    "surprise": SURPRISES,
    "incomplete": INCOMPLETE,
    "known": ("known", "fails"),
    "neutral": ("neutral", "unsupported"),
    "pass": ("pass", "refused", "works"),
    "skipped": EXCUSED,
}
_THINNEST = 0.04  # one regression among thousands of cells must still show


@dataclass(frozen=True)
class Bar:
    """The matrix as it stood after one run."""

    run: Run
    counts: Counter[Status]
    carried: int  # the cells that the run left out, counted by their earlier results

    @property
    def day(self) -> str:
        return f"{moment(self.run.started):%d %b}".lstrip("0")

    @property
    def caption(self) -> str:
        carried = [f"{self.carried:,} of them from earlier runs"] if self.carried else []
        said = "; ".join([*self.run.gaps, summarise(self.counts), *carried])
        return f"Run {self.run.number}, {self.run.when}: {said}"

    def layers(self, tallest: int) -> list[tuple[str, float]]:
        """Each with its share of the plot's height."""
        shares = {name: sum(self.counts[s] for s in group) / tallest for name, group in _LAYERS.items()}
        if self.run.gaps:
            shares["incomplete"] += 1 - sum(shares.values()) + 1e-9
        drawn = {name: max(share, _THINNEST) for name, share in shares.items() if share}
        return [(name, share * sum(shares.values()) / sum(drawn.values())) for name, share in drawn.items()]


@dataclass(frozen=True)
class Trend:
    """The last runs, oldest first."""

    bars: list[Bar]
    strips: dict[str, str]  # a letter for each bar, or "-" where the run left the cell out

    @property
    def tallest(self) -> int:
        return max(bar.counts.total() for bar in self.bars) or 1

    @property
    def layers(self) -> set[str]:
        return {name for bar in self.bars for name, _ in bar.layers(self.tallest)}


def trend_of(database: Database, snapshot: Snapshot) -> Trend:
    bars, columns = [], []
    runs = [*snapshot.earlier, snapshot.run]
    current = {cell.id: cell for cell in snapshot.cells}
    before = [run for run in runs[:-RUNS_SHOWN] if run.whole][-1:]
    standing = statuses_of(database, before[0]) if before else {}
    for run in runs[-RUNS_SHOWN:]:
        statuses = statuses_of(database, run)
        # A narrowed run changes only its own cells, so the bar keeps the others.
        if run is snapshot.run:
            standing = {name: cell.status for name, cell in current.items()}
        elif run.whole or run.missing_shards or not run.of_matrix:
            standing = statuses
        else:
            standing = _without_replaced(standing, statuses, current) | statuses
        bars.append(Bar(run, Counter(standing.values()), len(standing) - len(statuses)))
        columns.append([LETTERS[statuses[c.id]] if c.id in statuses else "-" for c in snapshot.cells])
    strips = zip(snapshot.cells, zip(*columns, strict=True), strict=True)
    return Trend(bars, {cell.id: "".join(letters) for cell, letters in strips})


def _without_replaced(
    standing: dict[str, Status], ran: dict[str, Status], current: Container[str]
) -> dict[str, Status]:
    """Leave out the cells whose place a new patch release has taken."""
    lines = {parse_cell(cell).line for cell in ran.keys() - standing.keys()}
    return {c: status for c, status in standing.items() if c in current or parse_cell(c).line not in lines}
