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
    """Outside a project each working folder has a place in the user's state folder, and stays untouched."""
    if root := find_root(start):
        return root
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
    """Cases do not nest, and a folder with its own matrix is another project."""
    found = []
    for parent, folders, files in os.walk(top):
        names = {name.lower() for name in files}
        if names.intersection(MATRIX_NAMES) and Path(parent) != top and find_root(top):
            folders.clear()
        elif names.intersection(CASE_NAMES) and (case := spec_file(Path(parent), CASE_NAMES)):
            found.append(case)
            folders.clear()
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_SEARCHED]
    return found
