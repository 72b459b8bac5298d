"""bubblewrap: the machine's own, or else conda-forge's, fetched into the store."""

import shutil
from pathlib import Path

from tfmatrix.store.cache import Store
from tfmatrix.store.contents import is_marked
from tfmatrix.store.tools import install_from_conda_forge, tool_folder


def bubblewrap_program(store: Store) -> Path:
    if own := shutil.which("bwrap"):
        return Path(own)
    folder = store.root / "tools" / "bubblewrap"
    # Release 0.1.0 did not mark its copy, which is used where it stands.
    if is_marked(folder) or not (folder / "bin" / "bwrap").exists():
        # It finds its libraries by a relative path, so it may be moved.
        tool_folder(store, "bubblewrap", lambda prefix: install_from_conda_forge("bubblewrap", prefix, store))
    return folder / "bin" / "bwrap"
