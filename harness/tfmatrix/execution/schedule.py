"""The order in which cells start, and their split into shards. Neither depends on history or the store."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tfmatrix.data import is_offline
from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.toolchain import ENGINES


def large_providers(cell: Cell) -> tuple[str, ...]:
    """The cell's providers for a cloud, which are tens to hundreds of times the size of the others."""
    builds = (build for build in cell.builds if build.name not in ENGINES)
    return tuple(sorted({str(b) for b in builds if b.mode == "real" and not is_offline(b.name)}))


def _cost(cell: Cell) -> float:
    """Roughly, in seconds."""
    if cell.rule and cell.rule.outcome == "timeout":
        return cell.inputs.timeout
    return 2.0 * len(cell.targets) if large_providers(cell) else 0.2


def start_order(cells: Sequence[Cell]) -> list[int]:
    """The cells' positions, longest first. Those of one toolchain follow each other, to share a container."""
    return sorted(range(len(cells)), key=lambda at: (-_cost(cells[at]), str(cells[at].main.toolchain)))


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise Fatal(f"--shard {text} is not a share of the cells.", "Write it like 1/3, 2/3 and 3/3.")
    return int(match[1]), int(match[2])


def shard(cells: Sequence[Cell], number: int, total: int) -> list[Cell]:
    """Cells that share a large download stay together; the others fill the shards up, engine by engine."""
    groups: dict[tuple[str, ...], list[Cell]] = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (str(cell.main.toolchain), cell.id)):
        groups[large_providers(cell)].append(cell)
    small = groups.pop((), [])
    loads = [0.0] * total
    owners: dict[str, int] = {}
    for _, group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])):
        lightest = loads.index(min(loads))
        loads[lightest] += sum(map(_cost, group))
        owners |= {cell.id: lightest for cell in group}
    fair, filling = (sum(loads) + sum(map(_cost, small))) / total, 0
    for cell in small:
        while filling < total - 1 and loads[filling] + _cost(cell) / 2 > fair:
            filling += 1
        loads[filling] += _cost(cell)
        owners[cell.id] = filling
    return [cell for cell in cells if owners[cell.id] == number - 1]
