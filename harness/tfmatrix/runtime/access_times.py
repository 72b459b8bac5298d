"""A place for the links that watch withheld files, where a cell's own disk keeps no access times."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfmatrix.store.scratch import remove_tree

_MEMORY = Path("/dev/shm")


@contextmanager
def timed_folder(beside: Path) -> Iterator[str | None]:
    """A private folder in memory, if `beside` keeps no access times and the machine has one that does."""
    if keeps_times(beside) or not keeps_times(_MEMORY):
        yield None
        return
    folder = tempfile.mkdtemp(prefix="tfm", dir=_MEMORY)
    try:
        yield folder
    finally:
        remove_tree(Path(folder))


def bytes_in(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += os.lstat(f"{parent}/{name}").st_size
    return total


def keeps_times(folder: Path) -> bool:
    """Whether a folder's disk keeps access times.

    It is tried, since not every such file system is marked `noatime`.
    """
    link = folder / f"tfm{os.urandom(8).hex()}"
    try:
        link.symlink_to(".")
        try:
            os.utime(link, (0, 0), follow_symlinks=False)
            link.stat()
            return link.lstat().st_atime > 0
        finally:
            link.unlink()
    except OSError:
        return False
