"""A process's temporary folder. Whatever a killed process left is cleared by the next one."""

import fcntl
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from tfmatrix.store.contents import MARKER, is_marked
from tfmatrix.store.locks import locked


def remove_tree(folder: Path) -> None:
    """Remove a folder that a cell may have made unreadable."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        with suppress(OSError):
            folder.chmod(stat.S_IRWXU)
        for parent, folders, _ in os.walk(folder):
            for path in (Path(parent, name) for name in folders):
                if not path.is_symlink():
                    with suppress(OSError):
                        path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


class Scratch:
    """The folder is locked for as long as its process lives, however that process ends."""

    def __init__(self, parent: Path) -> None:
        parent.mkdir(parents=True, exist_ok=True)
        with locked(parent.with_suffix(".lock")):
            for folder in filter(is_marked, parent.iterdir()):
                _remove_if_abandoned(folder)
            self.path = Path(tempfile.mkdtemp(prefix="", dir=parent))
            self._held = os.open(self.path, os.O_RDONLY)
            fcntl.flock(self._held, fcntl.LOCK_EX)
            (self.path / MARKER).touch()

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="", dir=self.path))

    def close(self) -> None:
        _remove_marked(self.path)
        os.close(self._held)


def _remove_if_abandoned(folder: Path) -> None:
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove_marked(folder)
        finally:
            os.close(descriptor)


def _remove_marked(folder: Path) -> None:
    """The marker goes last, so that the next process can finish an interrupted removal."""
    with suppress(OSError):
        for inner in folder.iterdir():
            if inner.is_dir() and not inner.is_symlink():
                remove_tree(inner)
            elif inner.name != MARKER:
                inner.unlink()
        if os.listdir(folder) == [MARKER]:
            remove_tree(folder)
