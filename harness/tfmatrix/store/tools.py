"""Folders of helper programs, such as bubblewrap and the emulator, kept in the store."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from tfmatrix.errors import MachineError
from tfmatrix.store import upkeep
from tfmatrix.store.cache import Store
from tfmatrix.store.contents import MARKER, disk_use, is_marked, use_lock
from tfmatrix.store.sources.conda_forge import CHANNEL


def tool_folder(store: Store, name: str, fill: Callable[[Path], None]) -> Path:
    """The tool's folder, which stays until the store is closed. `fill` makes it once, in another place."""
    store.hold("tools", name)
    folder = store.root / "tools" / name
    with store.lock(f"tools-{name}"):
        if not is_marked(folder):
            with store.temporary_folder() as staged:
                fill(staged)
                (staged / MARKER).write_text(str(disk_use(staged)))
                store.put("tools", name, staged)
            upkeep.trim(store)
    return folder


def install_from_conda_forge(specs: str | Sequence[str], prefix: Path, store: Store) -> None:
    """Install packages, and all that they need, into `prefix`."""
    import asyncio

    from rattler import Gateway, VirtualPackage, install, solve

    wanted = [specs] if isinstance(specs, str) else list(specs)

    async def solve_and_install(packages: Path) -> None:
        gateway = Gateway(cache_dir=store.root / "conda")
        records = await solve([CHANNEL], wanted, gateway, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, cache_dir=packages, show_progress=False)

    with use_lock(store.root, "conda"), store.temporary_folder() as packages:
        try:
            asyncio.run(solve_and_install(packages))
        except Exception as error:  # rattler's errors share no base class
            raise MachineError(
                f"{wanted[0]} is not installed, and {CHANNEL} did not give it ({error})"
            ) from error


def bubblewrap_program(store: Store) -> Path:
    if own := shutil.which("bwrap"):
        return Path(own)
    folder = store.root / "tools" / "bubblewrap"
    # Release 0.1.0 did not mark its copy, which is used where it stands.
    if is_marked(folder) or not (folder / "bin" / "bwrap").exists():
        # It finds its libraries by a relative path, so it may be moved.
        tool_folder(store, "bubblewrap", lambda prefix: install_from_conda_forge("bubblewrap", prefix, store))
    return folder / "bin" / "bwrap"
