"""Finds what works here by doing it: a cell in each runtime, a verified build from each source."""

import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from typing import Any, Literal

from tfmatrix.arguments import Settings
from tfmatrix.errors import MachineError
from tfmatrix.execution.session import Session
from tfmatrix.matrix.case_root import Expansion
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.expand import LoadedCase
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import ENGINES, Build
from tfmatrix.model.versions import Version
from tfmatrix.runtime import ISOLATING, NoRuntime, remedy
from tfmatrix.spec.models import CaseSpec
from tfmatrix.store import upkeep
from tfmatrix.store.cache import Store
from tfmatrix.store.installer import Installer
from tfmatrix.store.source import Archive, NoAnswer, Source
from tfmatrix.text import listed

_SMALL_PROVIDER = "hashicorp/null"
_RECENT = Version.parse("1.0.0")
_SOURCE_REMEDY = "Check the network and HTTPS_PROXY, or leave it out of TFMATRIX_SOURCES"


@dataclass(frozen=True)
class Check:
    """One thing that was tried."""

    kind: Literal["store", "runtime", "source"]
    name: str
    ok: bool
    detail: str
    remedy: str = ""
    blocks: bool = False  # it makes cells fail even though the others of its kind work


@dataclass(frozen=True)
class DoctorReport:
    """What `doctor` found."""

    checks: list[Check]

    def working(self, kind: str) -> list[str]:
        return [check.name for check in self.checks if check.kind == kind and check.ok]

    @property
    def status(self) -> int:
        usable = self.working("runtime") and self.working("source")
        return 0 if usable and not any(check.blocks for check in self.checks) else 3

    def to_json(self) -> dict[str, Any]:
        return {"checks": [asdict(check) for check in self.checks]}


def examine(project: Project) -> DoctorReport:
    store = project.store
    free, budget = shutil.disk_usage(store.scratch.path).free, upkeep.budget(store)
    room = f"{store.root}, with a budget of {budget / 1e9:.1f} GB and {free / 1e9:.1f} GB free"
    sources = [_check_source(project, source) for source in project.sources]
    try:
        cell: Cell | MachineError = _sample_cell(project)
    except MachineError as error:
        cell = error
    runtimes = [_check_runtime(project, name, cell) for name in ISOLATING]
    return DoctorReport([Check("store", project.installer.platform, True, room), *runtimes, *sources])


def _check_runtime(project: Project, name: str, cell: Cell | MachineError) -> Check:
    try:
        with Session(project, Settings(runtime=name, jobs=1)) as session:
            if isinstance(cell, MachineError):
                detail = f"starts, but there is no engine to try a cell with: {cell}"
                return Check("runtime", name, False, detail, "Mend a source, and run `tfmatrix doctor` again")
            result = session.run_here(cell).result
            proxy = "with" if session.runtime.shares_sockets else "without (it cannot share a socket)"
    except NoRuntime as error:
        return Check("runtime", name, False, error.failures[name], remedy(name, error.failures[name]))
    if result.outcome != "pass":
        why = result.reason or " ".join(found.message for found in result.diagnostics) or result.outcome
        return Check("runtime", name, False, f"a cell did not run: {why}", remedy(name, why))
    return Check("runtime", name, True, f"ran a cell on {cell.main.toolchain}, {proxy} the provider proxy")


def _sample_cell(project: Project) -> Cell:
    """A cell to try, with a provider if one can be had, so that the proxy is tried too."""
    engine = _first_installable(project, ENGINES)
    provider = None
    with suppress(MachineError):
        provider = _first_installable(project, (_SMALL_PROVIDER,))
    flags = VersionLists(
        {engine.name: [Selector.parse(str(engine.version))]},
        {provider.name: [Selector.parse(str(provider.version))]} if provider else {},
    )
    with project.store.temporary_folder() as root:
        (folder := root / "doctor").mkdir()
        (folder / "main.tf").write_text('resource "null_resource" "a" {}\n' if provider else "locals {}\n")
        expansion = Expansion(root, project.resolver, VersionLists(), Request(flags), judged=False)
        [cell] = LoadedCase(folder, CaseSpec(), expansion).cells()
    return cell


def _first_installable(project: Project, packages: tuple[str, ...]) -> Build:
    """A build that the store has, or else the newest."""
    resolver, installer = project.resolver, project.installer

    def candidates() -> Iterator[Build]:
        entries = [e for e in project.store.entries() if e.name in packages and e.source != "path"]
        held = [(Version.parse(e.version), e.name) for e in entries if e.platform == installer.platform]
        if held and (newest := max(held))[0] >= _RECENT:
            yield resolver.build(newest[1], newest[0])
        for package in packages:
            yield from resolver.select(package, Selector.parse("latest"))

    failures = []
    for build in candidates():
        try:
            if build.missing:
                raise MachineError(build.missing)
            installer.install(build)
        except MachineError as error:
            failures.append(str(error))
        else:
            return build
    raise MachineError(failures[0])


def _check_source(project: Project, source: Source) -> Check:
    """Try a source: list its archives, which verifies their signatures, and install the smallest."""
    packages = list(dict.fromkeys([_SMALL_PROVIDER, *ENGINES, *project.lists.providers]))
    try:
        offers = list(_newest_archives(source, packages, project.installer.platform))
        if not offers:
            detail = f"answers, but has no build of {listed(packages)} to verify"
            return Check("source", source.name, False, detail, "List its providers in matrix.yaml")
        _install_afresh(project, source, *offers[0])
    except NoAnswer as error:
        return Check("source", source.name, False, f"did not answer: {error}", _SOURCE_REMEDY)
    except MachineError as error:  # no other source is tried after a failed check
        return Check("source", source.name, False, str(error), blocks=True)
    first, *others = (str(build) for build, _ in offers)
    also = f"; it also offers {listed(others)}" if others else ""
    return Check("source", source.name, True, f"downloaded and verified {first}{also}")


def _newest_archives(source: Source, packages: list[str], platform: str) -> Iterator[tuple[Build, Archive]]:
    for package in packages:
        releases = source.releases(package, platform)
        versions = [release.version for release in releases if release.built and not release.version.label]
        if versions and (archives := source.archives(package, max(versions), platform)):
            yield Build(package, max(versions), source.name, archives[0].sha256), archives[0]


def _install_afresh(project: Project, source: Source, build: Build, archive: Archive) -> None:
    with project.store.temporary_folder() as folder, closing(Store(folder)) as empty:
        installer = Installer(empty, [source], project.installer.platform)
        installer.show_download = project.installer.show_download
        if build.sha256:
            installer.install(build)
        else:
            installer.install_unpinned(build, source, archive)
