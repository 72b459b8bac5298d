"""bubblewrap: the machine's own, or else conda-forge's, fetched into the store."""

import shutil
from pathlib import Path

from tfmatrix.errors import MachineError
from tfmatrix.store.cache import Store
from tfmatrix.store.sources.conda_forge import CHANNEL


def bubblewrap_program(store: Store) -> Path:
    if own := shutil.which("bwrap"):
        return Path(own)
    prefix = store.root / "tools" / "bubblewrap"
    with store.lock("bubblewrap"):
        if not (prefix / "bin" / "bwrap").exists():
            with store.temporary_folder() as folder:
                install_from_conda_forge(
                    "bubblewrap", folder / "prefix", store.root / "conda", folder / "packages"
                )
                store.discard(prefix)
                prefix.parent.mkdir(exist_ok=True)
                (folder / "prefix").rename(prefix)  # it finds its libraries by a relative path
    return prefix / "bin" / "bwrap"


def install_from_conda_forge(tool: str, prefix: Path, index_cache: Path, package_cache: Path) -> None:
    import asyncio

    from rattler import Gateway, VirtualPackage, install, solve

    async def solve_and_install() -> None:
        gateway = Gateway(cache_dir=index_cache)
        records = await solve([CHANNEL], [tool], gateway, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, cache_dir=package_cache, show_progress=False)

    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class
        raise MachineError(f"{tool} is not installed, and {CHANNEL} did not give it ({error})") from error
