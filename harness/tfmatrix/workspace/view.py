"""Settles what a cell gets beside its modules' folders, and what it must not miss unnoticed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from tfmatrix.hcl import edits
from tfmatrix.hcl.blocks import without_comments, without_escapes
from tfmatrix.model.configuration import Rest
from tfmatrix.model.tree import joined
from tfmatrix.store.lock import LOCK_NAME
from tfmatrix.workspace import reach
from tfmatrix.workspace.backend import state_places
from tfmatrix.workspace.root import Root
from tfmatrix.workspace.tree import NOT_TAKEN, Snapshot, TooLarge
from tfmatrix.workspace.walk import Walk

if TYPE_CHECKING:
    from tfmatrix.workspace.configuration import Loader

_HCL = re.compile(r"\.(tf|tofu|tfvars|hcl)$")
_NOT_READ = re.compile(r"\.(md|rst|tfstate)$|(^|/)(case|matrix)\.ya?ml$|(^|/)node_modules/")
_VARIABLE_FILE = re.compile(r"""-var-file[= ]+["']?([^\s"'\0]+)""")
_latest: WeakValueDictionary[Path, Rest] = WeakValueDictionary()


@dataclass(frozen=True)
class View:
    """What is known once the files that a configuration names have been added to its snapshot."""

    rest: Rest | None
    withheld: dict[str, str]
    words: frozenset[str]
    state: bytes  # the one that the engine will find


def words_of(sources: Iterable[bytes]) -> frozenset[str]:
    return frozenset(re.findall(r"[\w-]+", b" ".join(sources).decode(errors="replace")))


def view_of(walk: Walk, loader: "Loader", *, sparing: bool = False) -> View:
    """`sparing` never takes a whole root, but only what the text names in it."""
    snapshot, calls = walk.snapshot, reach.Reach(walk.snapshot, walk.root)
    sources = {(file, folder): data for folder, m in walk.modules.items() for file, data in m.files.items()}
    # Tests and queries hold expressions too, wherever a step's flags may find them.
    others = [path for path in snapshot.entries if re.search(r"\.(tf|tofu)(test|mock|query)\.", path)]
    sources |= {(path, walk.root): snapshot.entries[path].data for path in others}
    for (file, folder), source in sources.items():
        calls.follow_calls(_meant(file, edits.edited(source, walk.sources.get(file, ()))), folder)
    calls.follow_calls(loader.commands, walk.root)
    for path in _VARIABLE_FILE.findall(loader.commands.decode()):
        snapshot.include(joined(walk.root, path))
    state, *_ = [calls.take_state(place) for place in state_places(walk.modules[walk.root])]
    states = [e.data for path, e in snapshot.entries.items() if path == state or path.endswith(".tfstate")]
    spelt = [without_escapes(data) if file.endswith(".json") else data for (file, _), data in sources.items()]
    words = words_of([*spelt, loader.commands]) | words_of(
        name for data in states for name in re.findall(rb'"type": ?"[\w-]+"', data)
    )
    providers = (package for module in walk.modules.values() for package in module.providers.values())
    anywhere = calls.is_computed or walk.has_unknown_modules or bool(reach.CLIMB.search(loader.commands))
    rest = None
    if anywhere or reach.has_other_readers(providers, words):
        read = {file for file, _ in sources}
        data = [
            _meant(p, e.data)
            for p, e in snapshot.entries.items()
            if p not in read and e.kind != "link" and not _NOT_READ.search(p)
        ]
        text = b"\n".join([*calls.texts, loader.inputs or b"", *(d for d in data if b"\0" not in d)])
        rest, withheld = _widened(walk, loader, text, anywhere=anywhere, sparing=sparing)
    else:
        # Nothing else can be looked at, so only what is in the way of a path needs watching.
        withheld = {p: why for p, why in snapshot.withheld.items() if calls.reads_files or _may_load(p, why)}
    return View(rest, withheld, words, snapshot.entries[state].data if state else b"")


def _meant(file: str, source: bytes) -> bytes:
    """The file without its escapes, or without its comments if they could make a difference."""
    if file.endswith(".json"):
        return without_escapes(source)
    matters = _HCL.search(file) and (b"file" in source or reach.CLIMB.search(source))
    return without_comments(source) if matters else source


def _may_load(path: str, why: str) -> bool:
    return why != NOT_TAKEN and not path.endswith((".git", ".tfmatrix"))


def _widened(
    walk: Walk, loader: "Loader", text: bytes, *, anywhere: bool, sparing: bool
) -> tuple[Rest | None, dict[str, str]]:
    """For a configuration whose reads are not all known."""
    snapshot, climbs = walk.snapshot, bool(reach.CLIMB.search(text))
    depth = min(0 if folder == "." else folder.count("/") + 1 for folder in walk.modules)
    above = dict(reach.outside(snapshot, text, depth))
    bulky = [path for path, why in snapshot.withheld.items() if why == NOT_TAKEN]
    for path in bulky if _fits(bulky, Snapshot(snapshot.root, loader.leave_out)) else ():
        snapshot.include(path)
    if (anywhere or climbs or loader.is_named) and not sparing:
        with suppress(TooLarge):
            rest, withheld = _whole(snapshot.root, loader)
            return rest, above | _beside(snapshot, withheld | snapshot.withheld)
    if climbs:
        reach.take_named(snapshot, text)
    return None, above | dict(reach.not_taken(snapshot)) | snapshot.withheld


def _fits(paths: list[str], trial: Snapshot) -> bool:
    try:
        for path in paths:
            trial.include(path)
    except TooLarge:
        return False
    return True


def _whole(root: Root, loader: "Loader") -> tuple[Rest, dict[str, str]]:
    """All of a root. While it is unchanged its cases share one, which is hashed and pickled once."""
    snapshot = Snapshot(Root(root.top), loader.leave_out)
    snapshot.include(".")
    # Runs write the lock, and each would then undo `--changed`.
    if snapshot.entries.pop(LOCK_NAME, None):
        snapshot.withheld[LOCK_NAME] = "belongs to tfmatrix"
    rest = _latest.get(root.top)
    if rest is None or rest.tree != snapshot.entries:
        rest = _latest[root.top] = Rest(snapshot.entries)
    return rest, snapshot.withheld


def _beside(snapshot: Snapshot, withheld: dict[str, str]) -> dict[str, str]:
    """A cell's own folders are there even where the root ignores them."""
    taken = snapshot.entries
    leading = {path[: end.start()] for path in taken for end in re.finditer("/", path)} | taken.keys()
    opened = [path for path in withheld if path in leading]
    within = (
        {p: why for p, why in reach.not_taken(snapshot) if p.startswith(tuple(f"{o}/" for o in opened))}
        if opened
        else {}
    )
    return within | {path: why for path, why in withheld.items() if path not in leading}
