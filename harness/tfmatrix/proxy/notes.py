"""What the proxy reports about a cell."""

from dataclasses import dataclass, field

from tfmatrix.errors import MachineError
from tfmatrix.model.not_run import NeedsCloud


@dataclass
class ProxyNotes:
    """What the proxy learnt that the engine's own output does not tell."""

    stubs: set[str] = field(default_factory=set)
    guessed: set[str] = field(default_factory=set)
    needs: list[NeedsCloud] = field(default_factory=list)
    failure: MachineError | None = None
