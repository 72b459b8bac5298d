"""A module as it was at a git revision, in a temporary clone. The user's repository is only read."""

import os
import shutil
import subprocess
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.workspace.root import checkout_of

_UNTRACKED_INPUTS = ("*.tfvars", "*.tfvars.json", ".terraform.lock.hcl")
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_FORM = "Write it like terraform=1.5.7,aws=5.100.0, or rev=main,aws=5."


def at_revision(folder: Path, revision: str, scratch: Path) -> Path:
    """The folder's copy at that revision, under `scratch`."""
    if (top := checkout_of(folder := folder.resolve())) is None:
        raise Fatal(f"'{revision}' is not NAME=VERSION, and {folder} is in no git repository.", _FORM)
    found = _git(
        top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}", check=False
    )
    if not found:
        raise Fatal(f"'{revision}' is not NAME=VERSION, nor a revision that git knows.", _FORM)
    clone = scratch / top.name
    _git(top, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(clone))
    _git(clone, "checkout", "--quiet", "--detach", found.strip())
    for line in _git(clone, "ls-files", "-z", "--stage").split("\0"):
        if line.startswith("160000") and (top / (path := line.partition("\t")[2])).is_dir():
            _submodule(top / path, line.split()[1], clone / path)
    copy = clone / folder.relative_to(top)
    if not copy.is_dir():
        raise Fatal(
            f"{folder.relative_to(top)} does not exist at {revision}.", "Name a revision that has it."
        )
    # Variable files are often kept out of git, and both sides need the same ones.
    for name in filter(
        None,
        _git(folder, "ls-files", "-z", "--others", "--", *(f":(glob){p}" for p in _UNTRACKED_INPUTS)).split(
            "\0"
        ),
    ):
        if not (copy / name).exists():
            shutil.copyfile(folder / name, copy / name)
    return copy


def _submodule(source: Path, commit: str, target: Path) -> None:
    if (source / ".git").exists():
        _git(source, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(target))
        _git(target, "checkout", "--quiet", "--detach", commit)


def _git(folder: Path, *arguments: str, check: bool = True) -> str:
    # In a git hook, these variables would point every command at the user's own index.
    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=env, capture_output=True, stdin=subprocess.DEVNULL
        )
    except FileNotFoundError as error:
        raise Fatal("A revision needs the `git` program.", "Install it.", status=3) from error
    if check and done.returncode:
        raise Fatal(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}", status=3)
    return os.fsdecode(done.stdout)
