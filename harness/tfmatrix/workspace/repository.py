"""A module in somebody's repository: where its copy starts, and what stays out of it."""

import os
import re
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.workspace.configuration import LOCAL_SOURCE, FetchModule, Loader
from tfmatrix.workspace.module import Module, config_names

# State and saved plans hold secrets. A test file that an engine cannot read fails its `init`.
_LEFT_OUT = re.compile(r"\.(tfstate(\..*)?|tfplan|(tf|tofu)(test|mock)\.(hcl|json))$")


def repository_loader(folder: Path, fetch_module: FetchModule, *, lift: bool) -> Loader:
    """Loads `folder`, which must be a resolved path, and the other modules of its repository."""
    top = top_of(folder)
    return Loader(top, fetch_module, lambda path: is_left_out(path, top), lift)


def checkout_of(folder: Path) -> Path | None:
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def top_of(folder: Path) -> Path:
    """The top of the checkout. In an unpacked archive, the lowest folder that holds all that is called."""
    folder = folder.resolve()
    if top := checkout_of(folder):
        return top
    reached, waiting = set(), [folder]
    while waiting:
        if (module := waiting.pop()) not in reached:
            reached.add(module)
            waiting += _neighbours(module)
    return Path(os.path.commonpath(reached))


def is_left_out(path: Path, top: Path) -> bool:
    """A link to configuration is never dropped in silence: the module would not be the same."""
    if _LEFT_OUT.search(path.name):
        return True
    leaves = path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(top)
    return leaves and not config_names([path.name], with_tofu=True)


def config_files(folder: Path) -> list[Path]:
    """The folder's own configuration, for any engine."""
    try:
        names = os.listdir(folder) if folder.is_dir() else []
    except OSError as error:
        raise Fatal(f"{folder}: {error.strerror}.", "Make it readable, or move it away.") from error
    chosen = {name for with_tofu in (False, True) for name in config_names(names, with_tofu=with_tofu)}
    return [folder / name for name in sorted(chosen) if (folder / name).is_file()]


def _neighbours(folder: Path) -> list[Path]:
    """The folders of the modules that it calls, and of the files that it links to."""
    files = [file for file in config_files(folder) if os.access(file, os.R_OK)]
    module = Module(".", {file.name: file.read_bytes() for file in files})
    sources = [block.literal("source") or "" for _, block in module.blocks("module")]
    called = [(folder / s.replace("\\", "/")).resolve() for s in sources if LOCAL_SOURCE.match(s)]
    return [*filter(Path.is_dir, called), *(file.resolve().parent for file in files)]
