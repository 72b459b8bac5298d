"""`Harness.lock`, `Harness.fetch` and `Harness.cache`."""

import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

from tfmatrix.api import arguments
from tfmatrix.api.arguments import Paths, VersionArguments
from tfmatrix.api.base import HarnessBase
from tfmatrix.errors import MachineError
from tfmatrix.matrix.cells import Cell, missing_builds, real_builds
from tfmatrix.matrix.filter import Narrowing
from tfmatrix.matrix.project import Project
from tfmatrix.model.results import BuildInfo
from tfmatrix.model.toolchain import Build
from tfmatrix.model.versions import Version
from tfmatrix.store import upkeep
from tfmatrix.store.bubblewrap import bubblewrap_program
from tfmatrix.store.cache import Entry, Store
from tfmatrix.store.emulator import install_emulator
from tfmatrix.store.lock import LOCK_NAME, Lock
from tfmatrix.store.lock_changes import changes, write_upgraded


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
    builds: list[Entry]
    size: int
    budget: int
    freed: int
    damaged: list[Entry]  # those that were removed for it

    def to_json(self) -> dict[str, Any]:
        builds = [{**asdict(entry), "bytes": entry.size} for entry in self.builds]
        return {"path": str(self.store), "bytes": self.size, "budget": self.budget, "builds": builds}


class StoreMethods(HarnessBase):
    """Keeps the lock and the store."""

    def lock(self, *, upgrade: bool = False, platform: str | None = None) -> LockReport:
        """Pin every selector and build. With `upgrade`, move the pins to what the sources have now."""
        self._need_project()
        with self._project_for(platform, upgrade=upgrade) as project:
            resolver, path = project.resolver, project.root / LOCK_NAME
            missing = project.resolve_everything()
            if upgrade:
                write_upgraded(project.store, path, resolver.used, keep_unused=bool(resolver.silent))
            else:
                project.add_pins()
            moved = list(changes(resolver.pins, Lock.read(path)))
        return LockReport(moved, missing, [*resolver.silent.values(), *project.notices])

    def fetch(
        self,
        paths: Paths = None,
        *,
        keywords: str | None = None,
        platform: str | None = None,
        **versions: Unpack[VersionArguments],
    ) -> FetchReport:
        """Download all that those cells need, so that they can run without a network."""
        arguments.refuse_unknown(versions, VersionArguments)
        places, flags = arguments.paths(paths), arguments.version_lists(versions)
        self._need_project(places)
        with self._project_for(platform) as project:
            store, narrowing = project.store, Narrowing(keywords)
            cells = narrowing.select(project.cells(places, flags, narrowing), flags)
            builds = real_builds(cells)
            failures = [*project.installer.install_all(builds), *_install_tools(store, cells)]
            held = [build for build in builds if build.sha256 and store.program(build.sha256)]
            excess = upkeep.size_of(upkeep.items(store)) - upkeep.budget(store)
        problems = {str(failure) for failure in failures}
        problems |= {b.missing for b in missing_builds(cells) if b.missing and _is_required(b)}
        problems |= {t.config.missing_module for c in cells for t in c.targets if t.config.missing_module}
        return FetchReport(store.root, held, sorted(problems), max(excess, 0), project.notices)

    def cache(self, *, prune: bool = False, clear: bool = False, verify: bool = False) -> CacheReport:
        """What the store holds, after removing what the lock does not pin, everything, or the damaged."""
        with closing(Store()) as store:
            before = upkeep.size_of(upkeep.items(store))
            if clear:
                upkeep.clear(store)
            elif prune:
                self._need_project()
                upkeep.prune(store, Lock.read(self.root / LOCK_NAME))
            damaged = upkeep.remove_damaged(store) if verify else []
            entries = sorted(store.entries(), key=lambda entry: (entry.name, Version.parse(entry.version)))
            size = upkeep.size_of(upkeep.items(store))
            return CacheReport(store.root, entries, size, upkeep.budget(store), before - size, damaged)

    def _project_for(self, platform: str | None, *, upgrade: bool = False) -> Project:
        project = Project(self.root, runtime=self.settings.runtime, platform=platform, upgrade=upgrade)
        project.installer.show_download = self.listener.download
        return project


def _is_required(build: Build) -> bool:
    return not (build.optional or build.schema)


def _install_tools(store: Store, cells: Sequence[Cell]) -> list[MachineError]:
    """Returns the failures."""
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
