"""Why a cell has no result of its own. Programs read the type and its fields; `reason` is for people."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from tfmatrix.errors import Exhausted, MachineError


@dataclass(frozen=True)
class Excluded:
    """The toolchain cannot run this cell: a constraint, a plugin protocol or a command rules it out."""

    reason: str
    kind: Literal["excluded"] = "excluded"
    outcome: ClassVar[Literal["skipped"]] = "skipped"


@dataclass(frozen=True)
class NoBuild:
    """No source has an engine, a provider or a remote module."""

    reason: str
    optional: bool = False  # the run may succeed without it
    is_module: bool = False
    kind: Literal["no-build"] = "no-build"
    outcome: ClassVar[Literal["unavailable"]] = "unavailable"


@dataclass(frozen=True)
class MissingVariables:
    """Required variables have no value."""

    reason: str
    names: tuple[str, ...] = ()
    kind: Literal["missing-variables"] = "missing-variables"
    outcome: ClassVar[Literal["blocked"]] = "blocked"


@dataclass(frozen=True)
class NeedsCloud:
    """A call that nothing answered made the step fail, or the cell cannot be given its answers here."""

    reason: str
    data_sources: tuple[str, ...] = ()  # a stub for each would take the cell further
    signs_in: bool = False  # a provider could not be configured
    kind: Literal["needs-cloud"] = "needs-cloud"
    outcome: ClassVar[Literal["blocked"]] = "blocked"


@dataclass(frozen=True)
class MachineFailure:
    """The machine, a source or tfmatrix failed."""

    reason: str
    retry_alone: bool = False  # a busy machine could have caused it
    is_module: bool = False  # a remote module could not be fetched
    kind: Literal["machine-failure"] = "machine-failure"
    outcome: ClassVar[Literal["error"]] = "error"

    @staticmethod
    def of(error: MachineError | OSError) -> "MachineFailure":
        if isinstance(error, OSError):
            return MachineFailure(f"the machine failed: {error.strerror or error}", retry_alone=True)
        return MachineFailure(str(error), retry_alone=isinstance(error, Exhausted))


@dataclass(frozen=True)
class FileMissed(MachineFailure):
    """A step looked for something that is on the user's disk and not in the cell."""

    path: str = ""  # from the root module, as `reason` has it
    wanted: tuple[str, ...] = ()  # from the root: all that it looked for and may be given
    listed: tuple[str, ...] = ()  # and the folders that it listed


@dataclass(frozen=True)
class SetUpFailed:
    """`prior` or `inputs_from` could not be applied."""

    reason: str
    kind: Literal["set-up-failed"] = "set-up-failed"
    outcome: ClassVar[Literal["error"]] = "error"


NotRun = Excluded | NoBuild | MissingVariables | NeedsCloud | MachineFailure | SetUpFailed
