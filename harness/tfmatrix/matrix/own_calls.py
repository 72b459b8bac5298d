"""Which folder of the checkout a module call means, also where it gives the repository's public address."""

import os
import posixpath
import re
from contextlib import suppress
from pathlib import Path

from tfmatrix.git import checkout_of, clone_of, remote_urls
from tfmatrix.hcl.modules import LOCAL_SOURCE
from tfmatrix.store.modules.address import GitPackage, ModuleUnavailable, RegistryPackage, parse
from tfmatrix.workspace.repository import module_at

EXAMPLE_FOLDERS = ("examples", "example")
_ARCHIVE_SUFFIX = re.compile(r"-(v?[0-9][\w.]*|main|master)$")


def is_example(folder: Path) -> bool:
    top = checkout_of(folder)
    parts = folder.relative_to(top).parts if top else folder.parts[-4:]
    return any(part in EXAMPLE_FOLDERS for part in parts)


def own_calls(example: Path, address: str | None) -> dict[str, Path]:
    """The sources by which an example calls its own repository from afar, and the folder of each."""
    top, found = checkout_of(example), {}
    roots = [root for root in example.parents if not top or root.is_relative_to(top)]
    for source in _sources(example) if is_example(example) else ():
        if not (remote := _remote(source)):
            continue
        package, repository, subdir = remote
        if address and package == address.lower():
            found[source] = (top or next(r for r in roots if not is_example(r))) / subdir
        for root in (root for root in roots if not address and repository in _names(root)):
            # A module may wrap another of its own name.
            if all(package != other[0] for own in _sources(root) if (other := _remote(own))):
                found.setdefault(source, root / subdir)
    return found


def called_folders(folder: Path, address: str | None) -> set[Path]:
    """The folders of the checkout that it calls itself."""
    local = [folder / source for source in _sources(folder) if LOCAL_SOURCE.match(source)]
    return {Path(os.path.realpath(path)) for path in (*local, *own_calls(folder, address).values())}


def _sources(folder: Path) -> list[str]:
    return [block.literal("source") or "" for _, block in module_at(folder).blocks("module")]


def _remote(source: str) -> tuple[str, str, str] | None:
    """A package's address, the name of its repository, and the folder within it."""
    with suppress(ModuleUnavailable):
        match parse(source):
            case RegistryPackage() as package, subdir:
                _, name, system = package.name.lower().split("/")
                return str(package).lower(), f"terraform-{system}-{name}", subdir
            case GitPackage(url), subdir:
                return url.lower(), _last_part(url), subdir
    return None


def _names(root: Path) -> set[str]:
    """What a repository at this place is called: by its folder or its clone's, and by its git remotes."""
    names = {root.name.lower(), clone_of(root).name.lower().removesuffix(".git")}
    return {*names, *(_ARCHIVE_SUFFIX.sub("", name) for name in names), *map(_last_part, remote_urls(root))}


def _last_part(url: str) -> str:
    return posixpath.basename(url.lower().rstrip("/")).removesuffix(".git")
