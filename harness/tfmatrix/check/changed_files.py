"""Which modules and examples a change to some files can break."""

import os
from collections.abc import Collection
from pathlib import Path

from tfmatrix.files import read_file
from tfmatrix.matrix.own_calls import called_folders, is_example
from tfmatrix.workspace.repository import config_files


def affected(
    files: Collection[Path], holders: Collection[Path], folders: Collection[Path], address: str | None
) -> list[Path]:
    """Of `folders`: those that hold or read a file, all that call these, and the modules of examples."""
    calls = {folder: called_folders(folder, address) for folder in folders}
    found = {*holders, *(folder for folder in folders if any(_reads(folder, file) for file in files))}
    while callers := {folder for folder in folders if calls[folder] & found} - found:
        found |= callers
    # An example is judged as a part of its module.
    for example in [folder for folder in folders if folder in found and is_example(folder)]:
        found |= calls[example] or {*example.parents}
    return [folder for folder in folders if folder in found]


def _reads(folder: Path, file: Path) -> bool:
    """Whether its configuration links to the file, or names one that is not configuration."""
    own = config_files(folder)
    if file in config_files(file.parent):
        return any(file.samefile(one) for one in own)
    return any(file.samefile(one) or os.fsencode(file.name) in read_file(one) for one in own)
