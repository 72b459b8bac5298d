"""What a check is asked to do: its options, and every module and example under the named paths."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from os.path import relpath
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import Fatal
from tfmatrix.files import read_file
from tfmatrix.git import checkout_of
from tfmatrix.matrix.discovery import CASE_NAMES, spec_file
from tfmatrix.matrix.folders import Folder, FolderLoader
from tfmatrix.matrix.own_calls import EXAMPLE_FOLDERS, called_folders, is_example
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.spec.check import CheckSpec
from tfmatrix.workspace.repository import config_files
from tfmatrix.workspace.root import root_of

_TEST_FOLDERS = {"test", "tests", "testdata", "fixtures", "test-fixtures"}
_EXCLUDED = "it is under `exclude`"
_NEVER_ENTERED = {"node_modules", "__pycache__"}

# A folder, the one that it was found in, and the reason if it is left out.
_Found = tuple[Path, Path, str | None]


@dataclass
class Scope:
    """The folders to check, each module before its examples, and why each other one is not checked."""

    folders: list[Folder] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Options:
    """What a check is asked to do. `settings` are those of matrix.yaml, with the flags laid over them."""

    settings: CheckSpec
    base: Path  # where `exclude` and `accept` start
    alone: bool = False  # no folder below the named ones
    root: Path | None = None  # all that cells may read
    fix: bool = False
    show_values: bool = False

    @property
    def narrows(self) -> bool:
        """Whether a false declaration is narrowed to the release."""
        return self.fix or not self.settings.quick

    @property
    def lists(self) -> VersionLists:
        engines = {"terraform": self.settings.terraform, "opentofu": self.settings.opentofu}
        return VersionLists(
            {name: listed for name, listed in engines.items() if listed}, self.settings.providers
        )

    def is_named_by(self, pattern: str, folder: Path) -> bool:
        return fnmatchcase(Path(relpath(folder, self.base)).as_posix(), Path(pattern).as_posix())


def find_scope(paths: Sequence[Path], loader: FolderLoader, options: Options) -> Scope:
    """What to check. One folder brings all below it, several bring themselves, and files what they affect."""
    scope = Scope()
    modules: dict[Path, Path] = {}  # each with the named folder that it was found in
    examples: dict[Path, Path] = {}
    if missing := [path for path in paths if not path.exists()]:
        raise Fatal(f"{missing[0]} does not exist.", "Name the folder of a module.")
    alone = options.alone or len(paths) > 1
    found = [one for path in paths if path.is_dir() for one in _folders_of(path, options, alone=alone)]
    found += _folders_of_files([path for path in paths if not path.is_dir()], options)
    for folder, top, why_not in found:
        if why_not:
            scope.left_out[folder] = why_not
        else:
            (examples if _is_example_of(folder, top) else modules).setdefault(folder, top)

    given = {path.resolve() for path in paths}

    def load(path: Path, top: Path) -> Folder:
        # Nothing is private in a folder that the user named, so a file must not name its whole checkout.
        own = top if top in given else None
        return loader.load(path, options.root, named=own)

    named = [load(path, top) for path, top in modules.items()]
    adopted = [_adopted(load(path, top), named) for path, top in examples.items() if path not in modules]
    for module in named:
        scope.folders += [module, *(example for example in adopted if example.parent is module)]
    scope.folders += [example for example in adopted if not example.parent]
    checked = {folder.path for folder in scope.folders}
    scope.left_out = {path: reason for path, reason in scope.left_out.items() if path not in checked}
    return scope


def children_of(folder: Folder, loader: FolderLoader) -> list[Folder]:
    local = [path for path in sorted(folder.modules - {folder.path}) if config_files(path)]
    return [replace(loader.load(path, folder.top), role="child", parent=folder) for path in local]


def examples_near(module: Path) -> list[Path]:
    """Its own examples, then those of each folder above it in its repository."""
    top = checkout_of(module) or (module.parents[1] if module.parent.name == "modules" else module)
    places = [place for place in (module, *module.parents) if place.is_relative_to(top)]
    folders = [place / name for place in places for name in EXAMPLE_FOLDERS]
    real = [folder for folder in folders if folder.is_dir() and not folder.is_symlink()]
    return [found for folder in real for found in (folder, *folders_under(folder)) if config_files(found)]


def folders_under(folder: Path, depth: int = 0) -> Iterator[Path]:
    """The folders below one that hold a configuration. What lies below an example is part of it."""
    for child in sorted(folder.glob("[!.]*")) if depth < limits.SPEC_DEPTH else ():
        if child.is_dir() and not child.is_symlink() and child.name not in _NEVER_ENTERED:
            if has_own := bool(os.access(child, os.R_OK) and config_files(child)):
                yield child
            if not (has_own and is_example(child) and child.name not in EXAMPLE_FOLDERS):
                yield from folders_under(child, depth + 1)


def _folders_of(path: Path, options: Options, *, alone: bool) -> Iterator[_Found]:
    top, has_own = path.resolve(), bool(config_files(path))
    below = list(folders_under(top))
    if not (has_own or below):
        raise Fatal(f"{path} holds no .tf file.", "Name the folder of a module, or of a repository.")
    if has_own:
        yield top, top, None
    yield from (
        (folder, top, _why_left_out(folder, top, options, alone=alone and has_own)) for folder in below
    )


def _folders_of_files(files: Sequence[Path], options: Options) -> Iterator[_Found]:
    """In a checkout, the folders that the files affect. Elsewhere, only those that hold them."""
    by_root: dict[Path, list[Path]] = defaultdict(list)
    for file in (file.absolute().parent.resolve() / file.name for file in files):
        if checkout_of(file.parent) == root_of(file.parent):
            by_root[root_of(file.parent, options.root)].append(file)
        elif holder := _holder(file, Path.cwd() if file.is_relative_to(Path.cwd()) else file.parent):
            yield holder, holder, _EXCLUDED if _is_excluded(holder, options) else None
    for top, changed in by_root.items():
        chosen = holders = [holder for file in changed if (holder := _holder(file, top))]
        if not options.alone:
            folders = [*([top] if config_files(top) else []), *folders_under(top)]
            chosen = [*affected(changed, holders, folders, options.settings.address), *holders]
        for folder in dict.fromkeys(chosen):
            yield folder, top, _why_left_out(folder, top, options, alone=False)


def _is_example_of(folder: Path, top: Path) -> bool:
    return any(part in EXAMPLE_FOLDERS for part in folder.relative_to(top).parts)


def _why_left_out(folder: Path, top: Path, options: Options, *, alone: bool) -> str | None:
    as_example = _is_example_of(folder, top)
    if _is_excluded(folder, options):
        return _EXCLUDED
    if alone or (as_example and not options.settings.examples):
        return "it was not asked for"
    if any(spec_file(place, CASE_NAMES) for place in (folder, *folder.parents) if place.is_relative_to(top)):
        return "it is a case, for `tfmatrix run`"
    return "it belongs to tests" if not as_example and _belongs_to_tests(folder, top) else None


def _belongs_to_tests(folder: Path, top: Path) -> bool:
    # An environment may be called `test` too, as in envs/test.
    parts = folder.relative_to(top).parts
    holders = (top.joinpath(*parts[:index]) for index, part in enumerate(parts) if part in _TEST_FOLDERS)
    return any(config_files(holder) or holder == top for holder in holders)


def _is_excluded(folder: Path, options: Options) -> bool:
    places = [place for place in (folder, *folder.parents) if place.is_relative_to(options.base.resolve())]
    return any(
        options.is_named_by(pattern, place) for pattern in options.settings.exclude for place in places
    )


def _holder(file: Path, top: Path) -> Path | None:
    """The module that a file belongs to, if any. A test's files belong to the module that it tests."""
    places = [place for place in file.parents if place.is_relative_to(top) and config_files(place)]
    outside_tests = [place for place in places if not _belongs_to_tests(place, top)]
    return next(iter(outside_tests or places), None)


def _adopted(example: Folder, named: Sequence[Folder]) -> Folder:
    """The example with its parent: a module that it calls, and of several the nearest above it."""

    def rank(module: Folder) -> tuple[bool, bool, int]:
        above = example.path.is_relative_to(module.path)
        return module.path in example.modules, above, len(module.path.parts) if above else len(module.modules)

    parent = max(named, key=rank, default=None)
    return replace(example, role="example", parent=parent) if parent and any(rank(parent)[:2]) else example


def affected(
    files: Collection[Path], holders: Collection[Path], folders: Collection[Path], address: str | None
) -> list[Path]:
    """Of `folders`: those that hold or read a file, all that call these, and the modules of examples."""
    calls = {folder: called_folders(folder, address) for folder in folders}
    found = {*holders, *(folder for folder in folders if any(_reads(folder, file) for file in files))}
    while callers := {folder for folder in folders if calls[folder] & found} - found:
        found |= callers
    # An example is judged as a part of its module.
    for example in [folder for folder in folders if folder in found and is_example(folder)]:
        found |= calls[example] or {*example.parents}
    return [folder for folder in folders if folder in found]


def _reads(folder: Path, file: Path) -> bool:
    """Whether its configuration links to the file, or names one that is not configuration."""
    own = config_files(folder)
    if file in config_files(file.parent):
        return any(file.samefile(one) for one in own)
    return any(file.samefile(one) or os.fsencode(file.name) in read_file(one) for one in own)
