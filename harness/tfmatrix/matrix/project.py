"""A project: its matrix, its lock and its sources. From it come the cells."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

from tfmatrix.errors import Fatal
from tfmatrix.files import shown
from tfmatrix.matrix.case_root import Expansion
from tfmatrix.matrix.cells import Cell, Hides, missing_builds
from tfmatrix.matrix.discovery import MATRIX_NAMES, find_cases, find_root, spec_file
from tfmatrix.matrix.expand import LoadedCase
from tfmatrix.matrix.filter import Narrowing
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import VersionLists, check_count, selected
from tfmatrix.model.toolchain import Build
from tfmatrix.spec.models import MatrixSpec
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.store.cache import Store
from tfmatrix.store.http import Http
from tfmatrix.store.installer import Installer
from tfmatrix.store.lock import LOCK_NAME, Lock
from tfmatrix.store.modules import Modules
from tfmatrix.store.resolver import Resolver
from tfmatrix.store.source import checked_platform, platform_for
from tfmatrix.store.sources import DEFAULT_SOURCES, open_sources


class Project:
    """A matrix, its sources and its lock. Without a matrix.yaml in `root`, no lock is read or written."""

    def __init__(
        self, root: Path, *, runtime: str = "auto", platform: str | None = None, upgrade: bool = False
    ) -> None:
        self.root = root.resolve()
        self.matrix_path = spec_file(self.root, MATRIX_NAMES)
        self.matrix = YamlFile.read(self.matrix_path).load(MatrixSpec) if self.matrix_path else MatrixSpec()
        self.notices: list[str] = []  # what the user should know, though it stops nothing
        self.store = Store()
        self._http = Http()
        self._upgrade = upgrade
        from_environment = [name.strip() for name in os.environ.get("TFMATRIX_SOURCES", "").split(",")]
        names = list(filter(None, from_environment)) or self.matrix.sources or DEFAULT_SOURCES
        self.sources = open_sources(
            names, project_root=self.root, store_root=self.store.root, http=self._http
        )
        self.installer = Installer(
            self.store, self.sources, checked_platform(platform or platform_for(runtime))
        )

    @staticmethod
    def root_of(paths: Sequence[Path]) -> Path:
        """The project of the working folder; for paths outside it, their own."""
        here = find_root(Path.cwd())
        for path in paths:
            if not path.exists():
                raise Fatal(f"{path} does not exist.", "Name a case, or a folder of cases.")
        roots = {find_root(path) for path in paths} or {here}
        if len(roots) > 1:
            raise Fatal("These paths belong to different projects.", "Run each project by itself.")
        if (root := roots.pop()) is None:
            where = paths[0] if paths else "this folder"
            raise Fatal(
                f"There is no matrix.yaml in {where} or above it.", "Start a project with `tfmatrix init`."
            )
        return root

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._http.close()
        self.store.close()

    @cached_property
    def resolver(self) -> Resolver:
        pins = Lock.read(self.root / LOCK_NAME) if self.matrix_path else Lock()
        modules = Modules(self.store, self._http)
        return Resolver(
            self.installer,
            self.sources,
            modules,
            pins,
            own={**self.lists.engines, **self.lists.providers},
            notices=self.notices,
            upgrade=self._upgrade,
        )

    @property
    def hides(self) -> Hides:
        """What the results of its cases must not show."""
        return "nothing" if self.matrix.public else "secrets"

    @property
    def lists(self) -> VersionLists:
        return VersionLists(self.matrix.engines, self.matrix.providers).relative_to(self.root)

    def case(
        self, path: Path, flags: VersionLists | None = None, *, judged: bool = True, to_run: bool = False
    ) -> LoadedCase:
        """The case of a case.yaml.

        With `to_run`, a matrix that is too narrow for the case is a notice and no error.
        """
        notices = self.notices if to_run else None
        request = Request(flags or VersionLists())
        expansion = Expansion(
            self.root, self.resolver, self.lists, request, judged, hides=self.hides, notices=notices
        )
        if not path.resolve().is_relative_to(self.root):
            raise Fatal(
                f"{shown(path)} lies outside the project, and a link leads to it.", "Copy it here instead."
            )
        return LoadedCase.read(YamlFile.read(path), expansion)

    def case_paths(self, paths: Iterable[Path] = ()) -> list[Path]:
        if not (found := find_cases(paths or [self.root])):
            raise Fatal("There is no case.yaml there.", "Make a case with `tfmatrix new`.")
        return found

    def cells(
        self,
        paths: Iterable[Path] = (),
        flags: VersionLists | None = None,
        narrowing: Narrowing | None = None,
    ) -> list[Cell]:
        """Every cell of the cases under these paths. What the files select is added to the lock.

        A bad case that `narrowing` cannot select stops nothing, and is told in `notices`.
        """
        narrowing = narrowing or Narrowing()
        found = [path for path in self.case_paths(paths) if narrowing.may_name(path.parent.name)]
        cells: list[Cell] = []
        bad: dict[Path, Fatal] = {}
        names = Counter(path.parent.name for path in found)
        for path in found:
            try:
                if names[name := path.parent.name] > 1:
                    first, second, *_ = (shown(twin.parent) for twin in found if twin.parent.name == name)
                    raise Fatal(
                        f"Two cases have one name: {first} and {second}.", "Rename one of the folders."
                    )
                cells += self.case(path, flags, to_run=True).cells()
            except Fatal as error:
                if not narrowing.keywords:
                    raise
                bad[path] = error
            check_count(len(cells))
        for path, problem in bad.items():
            if narrowing.may_select(path, self.root, cells):
                raise problem
            self.notices.append(f"Not selected, and left out: {str(problem).splitlines()[0]}")
        if not flags:
            self.add_pins()
        return cells

    def resolve_everything(self) -> set[Build]:
        """Resolve the matrix's own lists and every case's. Returns the builds that no source gives."""
        lists = {**self.lists.engines, **self.lists.providers}
        listed = [build for name in lists for build in selected(self.resolver, name, lists[name])]
        cells = [cell for path in find_cases([self.root]) for cell in self.case(path, to_run=True).cells()]
        in_cells = missing_builds(cells)
        covered = {str(build) for build in in_cells}
        return in_cells | {build for build in listed if build.missing and str(build) not in covered}

    def add_pins(self) -> None:
        """Add what has been resolved to the lock. Pins on disk win: another process may have added some."""
        path, resolver = self.root / LOCK_NAME, self.resolver
        if resolver.pins.with_pins_of(resolver.used) != resolver.pins:
            if not os.access(self.root, os.W_OK):
                self.notices.append(f"{LOCK_NAME} cannot be written, so what it does not pin may move.")
                return
            with self.store.lock("matrix-lock"):
                Lock.read(path).with_pins_of(resolver.used).write(path)
