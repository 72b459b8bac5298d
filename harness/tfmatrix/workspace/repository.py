"""A module in somebody's repository, as `check` and `diff` load it."""

import os
import re
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.hcl.modules import config_names
from tfmatrix.workspace.configuration import Loader
from tfmatrix.workspace.root import root_of
from tfmatrix.workspace.walk import FetchModule

_STATE = re.compile(r"\.(tfstate(\..*)?|tfplan)$")
_TESTS = re.compile(r"\.(tf|tofu)(test|mock)\.(hcl|json)$")


def repository_loader(
    folder: Path,
    fetch_module: FetchModule,
    *,
    lift: bool,
    tests: bool = False,
    root: Path | None = None,
    named: Path | None = None,
) -> Loader:
    """Loads `folder`. `root` is that of --root, and `named` the module that `folder` was found through."""

    def leave_out(path: Path) -> bool:
        # State and saved plans hold secrets. A test file that an engine cannot read fails its `init`.
        is_state = _STATE.search(path.name) and path.is_relative_to(folder)
        return bool(is_state or (not tests and _TESTS.search(path.name)))

    own = (folder, (named or folder).resolve())
    return Loader(root_of(own[1], root), fetch_module, leave_out, lift, own=own, is_named=root is not None)


def config_files(folder: Path) -> list[Path]:
    """The folder's own configuration, for any engine."""
    try:
        names = os.listdir(folder) if folder.is_dir() else []
    except OSError as error:
        raise Fatal(f"{folder}: {error.strerror}.", "Make it readable, or move it away.") from error
    chosen = {name for with_tofu in (False, True) for name in config_names(names, with_tofu=with_tofu)}
    return [folder / name for name in sorted(chosen) if (folder / name).is_file()]
