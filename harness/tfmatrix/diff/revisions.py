"""A module as it was at a git revision, in a temporary clone."""

import shutil
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.git import GitFailed, NoGit, checkout_of, commit_of, copy_at, tracked_files
from tfmatrix.hcl.file_kinds import is_variable_file

LOCK_FILE = ".terraform.lock.hcl"
_FORM = "Write it like terraform=1.5.7,aws=5.100.0, or rev=main,aws=5."


def at_revision(folder: Path, revision: str, scratch: Path) -> Path:
    """The folder's copy at that revision, under `scratch`."""
    folder = folder.resolve()
    if (top := checkout_of(folder)) is None:
        raise Fatal(f"'{revision}' is not NAME=VERSION, and {folder} is in no git repository.", _FORM)
    try:
        if not (commit := commit_of(top, revision)):
            raise Fatal(f"'{revision}' is not NAME=VERSION, nor a revision that git knows.", _FORM)
        copy_at(top, commit, scratch / top.name)
    except NoGit as error:
        raise Fatal("A revision needs the `git` program.", "Install it.", status=3) from error
    except GitFailed as error:
        raise Fatal(f"git failed: {error}", status=3) from error
    copy = scratch / top.name / folder.relative_to(top)
    if not copy.is_dir():
        raise Fatal(
            f"{folder.relative_to(top)} does not exist at {revision}.", "Name a revision that has it."
        )
    # Variable files are often kept out of git, and both sides need the same ones.
    tracked = tracked_files(folder) or set()
    for file in folder.iterdir():
        is_input = is_variable_file(file.name) or file.name == LOCK_FILE
        if is_input and file.is_file() and file.name not in tracked and not (copy / file.name).exists():
            shutil.copyfile(file, copy / file.name)
    return copy
