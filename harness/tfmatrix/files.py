"""Reading and replacing the user's files."""

import os
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import Fatal


def replace_file(path: Path, data: bytes) -> None:
    """Write a file whole or not at all. It keeps its mode, and a link to it stays one."""
    path = path.resolve()
    staged = path.with_name(f".{path.name}.{os.urandom(8).hex()}")
    try:
        staged.write_bytes(data)
        if path.exists():
            staged.chmod(path.stat().st_mode)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limits.TREE_BYTES + 1)
    except OSError as error:
        raise Fatal(f"{path}: {error.strerror}.", "Check the path.") from error
    if len(data) > limits.TREE_BYTES:
        raise Fatal(f"{path} is larger than {limits.TREE_BYTES // limits.MIB} MiB.", "Use a smaller file.")
    return data


def as_argument(path: Path) -> str:
    """A path as it can stand on a command line."""
    text = shown(Path(os.path.abspath(path)))
    return f"./{text}" if text.startswith("-") else text


def shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
