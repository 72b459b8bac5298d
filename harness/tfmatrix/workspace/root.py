"""The one rule for what a cell may see: its root, less what the root's owner keeps private."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from tfmatrix.errors import Fatal
from tfmatrix.git import checkout_of, ignore_files
from tfmatrix.model.configuration import TOOLS_OWN
from tfmatrix.store.lock import LOCK_NAME

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".tfmatrixignore"
# Private wherever they lie, as if each root's .gitignore began with them.
PRIVATE = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".terraformrc", ".tofurc", ".terraform.d"),
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".venv", "venv", ".tox", ".terragrunt-cache"),
)
_NEVER = {".git", ".tfmatrix"}

OUTSIDE = "lies outside the root: name a root that holds it, with --root or the case's `root`"
_IGNORED = f"is ignored or private: move it to the case's own folder, or add it to {IGNORE_FILE} after a !"


def root_of(folder: Path, named: Path | None = None) -> Path:
    """A folder's root: the one that the user names, or its checkout, or its project, or the folder itself."""
    folder = folder.resolve()
    if named:
        if not folder.is_relative_to(named := named.resolve()):
            raise Fatal(f"The root {named} does not hold {folder}.", "Name a folder that does.")
        return named
    # Some people keep their whole home in git.
    around = [top for top in (folder, *folder.parents) if not Path.home().resolve().is_relative_to(top)]
    marked = (
        top for mark in (".git", "matrix.yaml", "matrix.yml") for top in around if (top / mark).exists()
    )
    return next(marked, folder)


@dataclass(frozen=True)
class Root:
    """Says which paths under `top` a cell may have. Paths are relative to `top`."""

    top: Path
    own: tuple[Path, ...] = ()  # the case's folder, or those that the user named: nothing in them is private

    def refusal(self, path: str, *, is_folder: bool) -> str | None:
        """Why a cell may not have it, if it may not."""
        if path == "." or any(f"{own}/".startswith(f"{path}/") for own in self._own):
            return None
        # Runs write the lock, and each would then undo `--changed`.
        if posixpath.basename(path) in _NEVER or path in (self._store, LOCK_NAME):
            return TOOLS_OWN
        if any(own == "." or path.startswith(f"{own}/") for own in self._own):
            return None
        if not _NEVER.isdisjoint(path.split("/")):
            return TOOLS_OWN
        return _IGNORED if self.ignores(path, is_folder=is_folder) else None

    def ignores(self, path: str, *, is_folder: bool) -> bool:
        """Whether an ignore list covers a path. As in git, the last one that speaks of it decides."""
        whole = f"{self.top}/{path}/" if is_folder else f"{self.top}/{path}"
        for base, patterns in reversed(self._lists(posixpath.dirname(path))):
            if (ignored := _matches(patterns, whole[len(base) :].lstrip("/"))) is not None:
                return ignored
        return False

    def _lists(self, folder: str) -> list[tuple[str, str]]:
        """Each list of patterns in force in a folder, with the folder that it speaks from."""
        if folder not in self._known_lists:
            *above, last = self._lists(posixpath.dirname(folder)) if folder else self._outer_lists()
            own = _text(self.top / folder / ".gitignore")
            self._known_lists[folder] = [*above, *([(str(self.top / folder), own)] if own else []), last]
        return self._known_lists[folder]

    def _outer_lists(self) -> Iterator[tuple[str, str]]:
        yield str(self.top), "\n".join(PRIVATE)
        if checkout := checkout_of(self.top):
            files = [(checkout, file) for file in ignore_files(checkout)]
            files += [
                (up, up / ".gitignore") for up in reversed(self.top.parents) if up.is_relative_to(checkout)
            ]
            for base, file in files:
                # A root within an ignored folder is still a root.
                if (text := _text(file)) and not _matches(text, f"{self.top.relative_to(base)}/"):
                    yield str(base), text
        yield str(self.top), _text(self.top / IGNORE_FILE)

    @cached_property
    def _known_lists(self) -> dict[str, list[tuple[str, str]]]:
        return {}

    @cached_property
    def _own(self) -> list[str]:
        return [own.relative_to(self.top).as_posix() for own in self.own if own.is_relative_to(self.top)]

    @cached_property
    def _store(self) -> str | None:
        named = os.environ.get("TFMATRIX_CACHE")
        return os.path.relpath(os.path.realpath(named), self.top) if named else None


def _text(file: Path) -> str:
    readable = os.path.isfile(file) and os.access(file, os.R_OK)
    return file.read_text("utf-8-sig", errors="surrogateescape") if readable else ""


@lru_cache(maxsize=1 << 16)
def _matches(patterns: str, path: str) -> bool | None:
    return _compiled(patterns).check_file(path).include if patterns and path != "./" else None


@lru_cache(maxsize=256)
def _compiled(patterns: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:  # git passes over such a line too
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, patterns.splitlines()))
