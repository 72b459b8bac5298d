"""What `lock`, `fetch` and `cache` do, and report."""

import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tfmatrix.errors import MachineError
from tfmatrix.matrix.cells import Cell, missing_builds, real_builds
from tfmatrix.matrix.project import Project
from tfmatrix.model.results import BuildInfo
from tfmatrix.model.toolchain import Build
from tfmatrix.model.versions import Version
from tfmatrix.store import upkeep
from tfmatrix.store.cache import Store, StoredBuild
from tfmatrix.store.emulator import install_emulator
from tfmatrix.store.lock import LOCK_NAME, Lock, changes, write_upgraded
from tfmatrix.store.tools import bubblewrap_program


@dataclass(frozen=True)
class LockReport:
    """What `lock` changed, and what it could not pin."""

    changes: list[str]
    missing: set[Build]
    notices: list[str]

    @property
    def reasons(self) -> list[str]:
        return sorted({f"{b.missing} (optional)" if b.optional else f"{b.missing}" for b in self.missing})

    @property
    def status(self) -> int:
        return 3 if any(map(_is_required, self.missing)) else 0

    def to_json(self) -> dict[str, Any]:
        return {"changes": self.changes, "missing": self.reasons}


@dataclass(frozen=True)
class FetchReport:
    """What `fetch` put into the store, and what it could not."""

    store: Path
    builds: list[Build]
    problems: list[str]
    excess: int  # bytes past the store's budget
    notices: list[str]

    @property
    def status(self) -> int:
        return 3 if self.problems else 0

    def to_json(self) -> dict[str, Any]:
        return {"builds": [asdict(BuildInfo.of(build)) for build in self.builds], "missing": self.problems}


@dataclass(frozen=True)
class CacheReport:
    """What the store holds. Sizes are in bytes, and count only what tfmatrix made."""

    store: Path
    builds: list[StoredBuild]
    size: int
    budget: int
    freed: int
    damaged: list[StoredBuild]  # those that were removed for it

    def to_json(self) -> dict[str, Any]:
        builds = [{**asdict(entry), "bytes": entry.size} for entry in self.builds]
        return {"path": str(self.store), "bytes": self.size, "budget": self.budget, "builds": builds}


def pin(project: Project, *, upgrade: bool) -> LockReport:
    resolver, path = project.resolver, project.root / LOCK_NAME
    missing = project.resolve_everything()
    if upgrade:
        write_upgraded(project.store, path, resolver.used, keep_unused=bool(resolver.silent))
    else:
        project.add_pins()
    moved = list(changes(resolver.pins, Lock.read(path)))
    return LockReport(moved, missing, [*resolver.silent.values(), *project.notices])


def fetch_for(project: Project, cells: Sequence[Cell]) -> FetchReport:
    store, builds = project.store, real_builds(cells)
    problems = {
        str(failure) for failure in (*project.installer.install_all(builds), *_install_tools(store, cells))
    }
    problems |= {build.missing for build in missing_builds(cells) if build.missing and _is_required(build)}
    problems |= {t.config.missing_module for cell in cells for t in cell.targets if t.config.missing_module}
    held = [build for build in builds if build.sha256 and store.program(build.sha256)]
    excess = upkeep.size_of(upkeep.items(store)) - upkeep.budget(store)
    return FetchReport(store.root, held, sorted(problems), max(excess, 0), project.notices)


def tidy(*, keeping: Lock | None, clear: bool, verify: bool) -> CacheReport:
    """What the store holds, after removing everything, or what `keeping` does not pin; and the damaged."""
    with closing(Store()) as store:
        before = upkeep.size_of(upkeep.items(store))
        if clear:
            upkeep.clear(store)
        elif keeping:
            upkeep.prune(store, keeping)
        damaged = upkeep.remove_damaged(store) if verify else []
        entries = sorted(store.entries(), key=lambda entry: (entry.name, Version.parse(entry.version)))
        size = upkeep.size_of(upkeep.items(store))
        return CacheReport(store.root, entries, size, upkeep.budget(store), before - size, damaged)


def _is_required(build: Build) -> bool:
    return not (build.optional or build.schema)


def _install_tools(store: Store, cells: Sequence[Cell]) -> list[MachineError]:
    """Install the sandbox's program and the emulators, and return the failures."""
    if sys.platform == "linux":
        with suppress(MachineError):  # Docker may serve instead
            bubblewrap_program(store)
    failures = []
    for emulator in filter(None, {cell.inputs.cloud.emulator for cell in cells}):
        try:
            install_emulator(store, emulator)
        except MachineError as error:
            failures.append(error)
    return failures
