"""What a check is asked to do."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from os.path import relpath
from pathlib import Path

from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.spec.check import CheckSpec


@dataclass(frozen=True)
class Options:
    """`settings` are those of matrix.yaml, with the flags laid over them."""

    settings: CheckSpec
    base: Path  # where `exclude` and `accept` start
    alone: bool = False  # no folder below the named ones
    root: Path | None = None  # all that cells may read
    fix: bool = False
    show_values: bool = False

    @property
    def narrows(self) -> bool:
        """Whether a false declaration is narrowed to the release."""
        return self.fix or not self.settings.quick

    @property
    def lists(self) -> VersionLists:
        engines = {"terraform": self.settings.terraform, "opentofu": self.settings.opentofu}
        return VersionLists(
            {name: listed for name, listed in engines.items() if listed}, self.settings.providers
        )

    def is_named_by(self, pattern: str, folder: Path) -> bool:
        return fnmatchcase(Path(relpath(folder, self.base)).as_posix(), Path(pattern).as_posix())
