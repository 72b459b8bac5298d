"""Checks out a repository with the git program."""

import re
from pathlib import Path

from tfmatrix.git import GitFailed, NoGit, git
from tfmatrix.store.http import timeout_seconds
from tfmatrix.store.modules.address import GitPackage, ModuleUnavailable
from tfmatrix.store.scratch import remove_tree
from tfmatrix.store.source import NoAnswer, Rejected
from tfmatrix.store.urls import without_secrets

_TIMEOUTS_PER_COMMAND = 20
# The same commit must give the same files on every machine, and run none of the user's hooks.
_SETTINGS = ("core.autocrlf=false", "core.eol=lf", "core.symlinks=true", "core.hooksPath=/dev/null")
_NO_REPOSITORY = re.compile(r"repository.* not found|does not appear to be a git repository", re.IGNORECASE)


def check_out(package: GitPackage, commit: str | None, folder: Path) -> str:
    """Fill the empty `folder` from `commit`, or else from the package's ref. Returns the commit."""
    if commit and not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit):
        raise Rejected(f"the pin of {package} is no commit. Run `tfmatrix lock --upgrade`")
    repository = _Repository(folder, local=package.is_local)
    try:
        repository.run("clone", "--quiet", "--no-checkout", "--origin=origin", "--", package.url, ".")
        found = repository.find(commit or package.ref or "HEAD")
        if not found:
            lacks = f"the pinned commit {commit}. Run `tfmatrix lock --upgrade`" if commit else "that ref"
            raise ModuleUnavailable(f"{package}: the repository does not have {lacks}")
        repository.run("checkout", "--quiet", "--detach", found)
        if (folder / ".gitmodules").exists():
            repository.run("submodule", "update", "--quiet", "--init", "--recursive", "--checkout")
    except GitFailed as error:
        if _NO_REPOSITORY.search(str(error)):
            raise ModuleUnavailable(f"{package}: there is no such repository ({error})") from None
        raise NoAnswer(f"{package} could not be fetched ({error})") from None
    remove_tree(folder / ".git")
    for submodule_link in list(folder.rglob(".git")):
        submodule_link.unlink()
    return found


class _Repository:
    def __init__(self, folder: Path, *, local: bool) -> None:
        self._folder = folder
        self._environment = {
            "GIT_ALLOW_PROTOCOL": "https:http:ssh:git" + (":file" if local else ""),
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_ASKPASS": "",
            "SSH_ASKPASS_REQUIRE": "never",
            "GCM_INTERACTIVE": "never",
            "GIT_LFS_SKIP_SMUDGE": "1",
            "GIT_HTTP_LOW_SPEED_LIMIT": "1",
            "GIT_HTTP_LOW_SPEED_TIME": str(max(1, round(timeout_seconds()))),
            "LC_ALL": "C",
        }

    def find(self, ref: str) -> str | None:
        """The commit of a tag, a branch or a commit, even one that no branch leads to any more."""
        found = self._commit(ref) or self._commit(f"origin/{ref}")
        if not found and re.fullmatch(r"[0-9a-f]{40,64}|refs/[\w./-]+", ref):
            try:
                self.run("fetch", "--quiet", "origin", ref)
            except GitFailed:
                return None
            return self._commit("FETCH_HEAD")
        return found

    def _commit(self, name: str) -> str | None:
        try:
            return self.run("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")
        except GitFailed:
            return None

    def run(self, *arguments: str) -> str:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        timeout = timeout_seconds() * _TIMEOUTS_PER_COMMAND
        try:
            return git(self._folder, *settings, *arguments, env=self._environment, timeout=timeout)
        except NoGit:
            raise ModuleUnavailable("git modules need the git program. Install it") from None
        except GitFailed as error:
            raise GitFailed(without_secrets(str(error))[:500]) from None
