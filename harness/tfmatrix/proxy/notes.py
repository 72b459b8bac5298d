"""What the proxy reports about a cell."""

from dataclasses import dataclass, field

from tfmatrix.errors import MachineError


@dataclass
class ProxyNotes:
    """What the proxy learnt that the engine's own output does not tell."""

    stubs: set[str] = field(default_factory=set)
    made_up: set[str] = field(default_factory=set)
    guessed: set[str] = field(default_factory=set)
    unconfigured: bool = False  # a provider rejected its settings, in the latest command
    failure: MachineError | None = None
