"""moto, the emulator of AWS, from conda-forge with a Python of its own.

The lock pins moto's package. Its dependencies follow from that: they are the newest of the day after it.
"""

import subprocess
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from tfmatrix.errors import MachineError
from tfmatrix.model.steps import EMULATOR
from tfmatrix.model.toolchain import Build
from tfmatrix.model.versions import Version
from tfmatrix.store.cache import Store
from tfmatrix.store.contents import is_marked, use_lock
from tfmatrix.store.lock import BuildPin, Lock
from tfmatrix.store.sources.conda_forge import CHANNEL
from tfmatrix.store.tools import tool_folder

if TYPE_CHECKING:
    from rattler import RepoDataRecord

_RELEASES = ">=5.1.22,<6"  # those whose server the emulator's program can drive
_PLATFORM = "noarch"
_INDEX_SECONDS = 180


def resolve_emulator(store: Store, pins: Lock, used: Lock, *, upgrade: bool) -> Build:
    """The pinned release, or else one in the store, or else the newest. `used` gains its pin."""
    pinned = [
        Build(EMULATOR, Version.parse(version), pin.source, pin.sha256)
        for lock in (pins, used)
        for version, platforms in lock.builds.get(EMULATOR, {}).items()
        for pin in platforms.values()
    ]
    known = pinned or _installed(store)
    if upgrade or not known:
        try:
            newest = max(_records(store), key=lambda record: (record.version, record.build_number))
            known = [Build(EMULATOR, Version.parse(str(newest.version)), CHANNEL, _sha256(newest))]
        except MachineError as error:
            if not known:
                return Build(EMULATOR, missing=str(error), trouble=True)
    build = known[-1]
    used.builds[EMULATOR] = {
        str(build.version): {_PLATFORM: BuildPin(source=CHANNEL, sha256=build.sha256 or "")}
    }
    return build


def install_emulator(store: Store, build: Build) -> Path:
    """The folder whose bin/python can import it."""
    if build.missing:
        raise MachineError(build.missing)
    return tool_folder(store, f"{build}-{build.sha256}", lambda prefix: _install(store, build, prefix))


def _installed(store: Store) -> list[Build]:
    names = [path.name.rsplit("-", 2) for path in store.root.glob(f"tools/{EMULATOR}-*-*") if is_marked(path)]
    found = sorted((Version.parse(version), sha256) for _, version, sha256 in names)
    return [Build(EMULATOR, version, CHANNEL, sha256) for version, sha256 in found]


def _sha256(record: "RepoDataRecord") -> str:
    return (record.sha256 or b"").hex()


def _records(store: Store) -> "list[RepoDataRecord]":
    import asyncio

    from rattler import Gateway

    gateway = Gateway(cache_dir=store.root / "conda")
    query = gateway.query([CHANNEL], [_PLATFORM], [f"{EMULATOR} {_RELEASES}"], recursive=False)  # type: ignore[list-item]
    try:
        with use_lock(store.root, "conda"):
            records = list(asyncio.run(asyncio.wait_for(query, _INDEX_SECONDS))[0])
    except Exception as error:  # rattler's errors share no base class
        said = str(error).partition("\n")[0] or "timed out"
        raise MachineError(f"{CHANNEL} did not answer for {EMULATOR} ({said})") from error
    if not records:
        raise MachineError(f"{CHANNEL} has no {EMULATOR} {_RELEASES}")
    return records


def _install(store: Store, build: Build, prefix: Path) -> None:
    import asyncio

    from rattler import Gateway, VirtualPackage, install, solve

    record = next((record for record in _records(store) if _sha256(record) == build.sha256), None)
    if not (record and record.timestamp):
        raise MachineError(
            f"{CHANNEL} does not offer the build of {build} that is pinned (SHA-256 {build.sha256}). "
            "Move the pin with `tfmatrix lock --upgrade`"
        )
    day_after = record.timestamp + timedelta(days=1)

    async def solve_and_install(packages: Path) -> None:
        records = await solve(
            [CHANNEL],
            [EMULATOR],
            Gateway(cache_dir=store.root / "conda"),
            pinned_packages=[record],
            virtual_packages=VirtualPackage.detect(),
            exclude_newer=day_after,
        )
        await install(records, prefix, cache_dir=packages, show_progress=False)

    try:
        with use_lock(store.root, "conda"), store.temporary_folder() as packages:
            asyncio.run(solve_and_install(packages))
    except Exception as error:  # rattler's errors share no base class
        raise MachineError(f"{build} could not be installed from {CHANNEL} ({error})") from error
    # The folder is read-only when it runs, and would be compiled anew at every start.
    compiling = ["-I", "-m", "compileall", "-qq", "-j0", "-x", r"/(tests?|idlelib|tkinter)/", "lib"]
    subprocess.run([prefix / "bin" / "python", *compiling], cwd=prefix, env={}, capture_output=True)
