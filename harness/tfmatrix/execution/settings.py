"""How cells are run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    runtime: str = "auto"
    jobs: int | None = None  # None: one a core
    direct: bool = False
    strict: bool = False
    keep: Path | None = None  # where each cell's files are copied after it ran
