"""Finding a project and its cases. It imports nothing heavy: pytest loads it in every project."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from tfmatrix.errors import Fatal

MATRIX_NAMES = ("matrix.yaml", "matrix.yml")
CASE_NAMES = ("case.yaml", "case.yml")
_NOT_SEARCHED = {"node_modules", "venv", "site-packages", "__pycache__"}


def spec_file(folder: Path, names: tuple[str, ...]) -> Path | None:
    try:
        present = sorted(name for name in os.listdir(folder) if name.lower() in names)
    except OSError:
        return None
    if len(present) > 1:
        raise Fatal(f"{folder} holds both {' and '.join(present)}.", "Keep one of them.")
    return folder / present[0] if present else None


def find_root(start: Path) -> Path | None:
    start = start.resolve()
    return next((folder for folder in (start, *start.parents) if spec_file(folder, MATRIX_NAMES)), None)


def working_root() -> Path:
    """For commands that need no project, but follow its sources and pins where there is one."""
    return find_root(Path.cwd()) or Path.cwd()


def history_root(start: Path) -> Path:
    """The folder that holds `.tfmatrix`: the project's root, or else a place in the user's state folder.

    Outside a project, and in one that cannot be written, the user's files stay untouched.
    """
    if root := find_root(start):
        own = (root / ".tfmatrix" / "history.db", root / ".tfmatrix")
        existing = [path for path in own if path.exists()]
        if all(os.access(path, os.W_OK) for path in existing or [root]):
            return root
        start = root
    from hashlib import sha256

    from platformdirs import user_state_path

    return user_state_path("tfmatrix") / sha256(os.fsencode(start.resolve())).hexdigest()[:12] / start.name


def find_cases(paths: Iterable[Path]) -> list[Path]:
    return sorted({case for path in paths for case in cases_near(path)})


def cases_near(path: Path) -> list[Path]:
    """The case files at or under a path, or the one that it lies within."""
    path = path.resolve()
    around = (spec_file(folder, CASE_NAMES) for folder in path.parents)
    return _cases_under(path) or list(islice(filter(None, around), 1))


def _cases_under(top: Path) -> list[Path]:
    """Cases do not nest, and a folder with its own matrix is another project. Links are followed."""
    found, seen, waiting = [], set(top.parents), [top] if top.is_dir() else []
    while waiting:
        if (folder := waiting.pop()) in seen:
            continue
        seen.add(folder)
        try:
            entries = list(os.scandir(folder))
            names = {entry.name.lower() for entry in entries}
            if names.intersection(MATRIX_NAMES) and folder != top and find_root(top):
                continue
            if names.intersection(CASE_NAMES) and (case := spec_file(folder, CASE_NAMES)):
                found.append(case)
                continue
            searched = [
                entry for entry in entries if entry.name[0] != "." and entry.name not in _NOT_SEARCHED
            ]
            waiting += [Path(entry).resolve() for entry in searched if _is_folder(entry)]
        except OSError as error:
            raise Fatal(
                f"{error.filename}: {error.strerror}, so the cases there cannot be found.",
                "Mend it, move it away, or name the folders to run.",
            ) from error
    return found


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink() and Path(entry).parent.name == "cases":
        entry.stat()  # there, a link to nothing stands for cases that are missing
    return entry.is_dir()
