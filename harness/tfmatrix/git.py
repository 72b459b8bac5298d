"""Every use of the git program. The user's own repository is only ever read."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path

# Inside a hook these would point every command at the repository that the hook runs in.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|.*OBJECT_DIRECTOR.*)"
)
_TRACKED = ("H ", "M ")  # and not `skip-worktree` or `assume-unchanged`
_SUBMODULE_MODE = "160000"


class GitFailed(Exception):
    """git's own words."""


class NoGit(GitFailed):
    """The program is not installed."""


def git(
    folder: Path, *arguments: str, env: Mapping[str, str] | None = None, timeout: float | None = None
) -> str:
    """Run a command in a folder, and return what it prints."""
    inherited = {name: text for name, text in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(name)}
    try:
        process = subprocess.Popen(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env={**inherited, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # without a terminal, ssh cannot prompt
        )
    except FileNotFoundError:
        raise NoGit("the git program is not installed") from None
    with process:
        try:
            output, complaint = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise GitFailed("timed out") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise GitFailed(" ".join(complaint.decode(errors="replace").split()))
    return os.fsdecode(output).removesuffix("\n")


def checkout_of(folder: Path) -> Path | None:
    """The top of the clone, worktree or submodule that holds a folder."""
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def tracked_files(folder: Path, *within: str) -> set[str] | None:
    """The files under a folder that git tracks, by their paths from it; None outside a checkout.

    One whose edits git is told to overlook does not count. Where git cannot answer, none does.
    """
    if not checkout_of(folder):
        return None
    listing = ("--literal-pathspecs", "ls-files", "-z", "-v", "--recurse-submodules")
    entries = _answer(folder, *listing, "--", *within).split("\0")
    return {entry[2:] for entry in entries if entry.startswith(_TRACKED)}


def is_tracked(file: Path) -> bool:
    file = file.resolve()
    return file.name in (tracked_files(file.parent, file.name) or ())


def remote_urls(checkout: Path) -> list[str]:
    if not (checkout / ".git").exists():
        return []
    settings = _answer(checkout, "config", "--get-regexp", r"^remote\..*\.url$")
    return [line.partition(" ")[2] for line in settings.splitlines()]


def clone_of(checkout: Path) -> Path:
    """The clone that a worktree belongs to. Any other folder is its own."""
    shared = _answer(checkout, "rev-parse", "--git-common-dir") if (checkout / ".git").is_file() else ""
    folder = (checkout / shared).resolve()
    return folder.parent if folder.name == ".git" else folder


def ignore_files(checkout: Path) -> list[Path]:
    """The user's own list of what to ignore, and the checkout's, which a worktree shares with its clone."""
    own = ".git/info/exclude"
    if not (checkout / ".git").is_dir():
        own = _answer(checkout, "rev-parse", "--git-path", "info/exclude") or own
    return [_global_ignore_file(), checkout / own]


def commit_of(checkout: Path, revision: str) -> str | None:
    try:
        return git(checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    except NoGit:
        raise
    except GitFailed:
        return None


def copy_at(checkout: Path, commit: str, target: Path) -> None:
    """Make `target` a clone at a commit, with the submodules that the checkout has."""
    git(checkout, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(target))
    git(target, "checkout", "--quiet", "--detach", commit)
    for line in git(target, "ls-files", "-z", "--stage").split("\0"):
        path = line.partition("\t")[2]
        if line.startswith(_SUBMODULE_MODE) and (checkout / path / ".git").exists():
            copy_at(checkout / path, line.split()[1], target / path)


@cache
def _global_ignore_file() -> Path:
    named = _answer(Path("/"), "config", "--global", "--path", "core.excludesFile")
    return Path(named or Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore"))


def _answer(folder: Path, *arguments: str) -> str:
    """What a question to git gives; nothing if git is absent or has no answer."""
    try:
        return git(folder, *arguments)
    except GitFailed:
        return ""
