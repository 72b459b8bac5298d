"""What lies around a configuration's own folders.

A cell gets its modules' folders. All else in its root is watched, and a cell that looks for some of it runs
again with it. What the root's owner keeps private is watched too, and is never given.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from tfmatrix.data import is_fileless
from tfmatrix.git import tracked_files
from tfmatrix.hcl.blocks import without_escapes
from tfmatrix.hcl.expressions import FILE_FUNCTIONS
from tfmatrix.hcl.file_kinds import is_code, is_like_variable_file
from tfmatrix.model.configuration import NOT_YET_GIVEN, TOOLS_OWN, Configuration
from tfmatrix.model.tree import Tree, joined
from tfmatrix.workspace.root import OUTSIDE, Root
from tfmatrix.workspace.tree import TreeBuilder
from tfmatrix.workspace.walk import REMOTE_FOLDER

WHOLE_ROOT = "."

_READS_FILES = FILE_FUNCTIONS | {"provisioner", "terraform_remote_state"}
_CLIMB = re.compile(r"(?<![.\w])\.\.(?![.\w])|\b(?:dirname|abspath|path\.cwd|pwd|PWD)\b")
_NOT_READ = re.compile(r"\.(md|rst|tfstate)$|(^|/)(case|matrix)\.ya?ml$|(^|/)node_modules/")
_MOST_LEVELS = 8


def can_read_files(config: Configuration) -> bool:
    """Whether a function, a provider or a program in it could read any file at all."""
    readers = [provider for provider in config.providers if not is_fileless(provider)]
    return bool(readers or config.words & _READS_FILES or config.has_unknown_modules or config.backend)


def with_watched(config: Configuration, snapshot: TreeBuilder, given: str) -> Configuration:
    """The configuration, with what must be watched around it. `given` is the text of its steps and inputs."""
    if not (can_read_files(config) or _CLIMB.search(given)):
        # Only the engine's own loading is left, so watching would cost time and see nothing.
        in_the_way = {
            path: why for path, why in snapshot.withheld.items() if why not in (NOT_YET_GIVEN, TOOLS_OWN)
        }
        return replace(config, withheld=in_the_way)
    text = f"{text_in(config.tree)}\n{given}"
    depth = min(0 if folder == "." else folder.count("/") + 1 for folder in config.modules)
    withheld = dict(_above_the_root(snapshot, text, depth)) | _around(snapshot)
    return replace(config, withheld=withheld, may_climb=bool(_CLIMB.search(text)))


def widened(config: Configuration, paths: Iterable[str]) -> Configuration:
    """The configuration with these files and folders of its root, or knowing why it may not have them.

    It raises `TooLarge` if they do not fit.
    """
    snapshot, needed = _snapshot_of(config), []
    for path in sorted(set(paths) - set(config.needed)):
        if snapshot.include(path) or snapshot.withheld.keys() - config.withheld.keys():
            needed.append(path)
    if not needed:
        return config
    kept = {path: why for path, why in config.withheld.items() if why != NOT_YET_GIVEN}
    snapshot.withheld |= kept
    wider = replace(config, tree=snapshot.entries, withheld=_around(snapshot), may_climb=True)
    wider = replace(wider, needed=(*config.needed, *needed))
    return wider if config.untracked is None else with_untracked(wider)


def named_within(config: Configuration, path: str, given: str) -> Iterator[str]:
    """The parts of a folder that the configuration names, or else all of it.

    A wrong choice costs one more run.
    """
    snapshot, names = _snapshot_of(config), _names(f"{text_in(config.tree)}\n{given}")
    waiting = [path]
    for place in waiting:
        inner = [name for name in snapshot.names_in(place) if name in names]
        if inner and place.count("/") < _MOST_LEVELS:
            waiting += [joined(place, name) for name in inner]
        else:
            yield place


def with_untracked(config: Configuration) -> Configuration:
    """The configuration, knowing which of its files are somebody's own.

    Those are the inputs that git does not track, and code that it ignores. Outside git, they are the
    variable files.
    """
    own = [path for path, entry in config.tree.items() if entry.kind != "folder"]
    own = [path for path in own if not path.startswith(REMOTE_FOLDER)]
    tracked = tracked_files(config.place.top, *{path.partition("/")[0] for path in own})
    if tracked is None:
        return replace(config, untracked=frozenset(path for path in own if is_like_variable_file(path)))
    ignores = Root(config.place.top).ignores

    def is_shared_code(path: str) -> bool:
        """Whether it is code that is yet to be added, or the root module itself lies in an ignored folder."""
        return is_code(path) and (not ignores(path, is_folder=False) or ignores(config.root, is_folder=True))

    return replace(config, untracked=frozenset(p for p in own if p not in tracked and not is_shared_code(p)))


def text_in(tree: Tree) -> str:
    """All the text of a tree in which a path could be spelt."""
    texts = []
    for path, entry in tree.items():
        if entry.kind != "link" and b"\0" not in entry.data and not _NOT_READ.search(path):
            texts.append(without_escapes(entry.data) if path.endswith(".json") else entry.data)
    # The engine composes each string's accents.
    return unicodedata.normalize("NFC", b"\n".join(texts).decode(errors="replace"))


def _snapshot_of(config: Configuration) -> TreeBuilder:
    place = config.place
    return TreeBuilder(Root(place.top, place.own), place.leave_out, config.tree)


def _around(snapshot: TreeBuilder) -> dict[str, str]:
    """What lies beside the taken folders, and why it is not in the cell."""
    around = {}
    for path in snapshot.fringe():
        is_folder = (snapshot.root.top / path).is_dir()
        around[path] = snapshot.root.refusal(path, is_folder=is_folder) or NOT_YET_GIVEN
    return around | snapshot.withheld


def _above_the_root(snapshot: TreeBuilder, text: str, depth: int) -> Iterator[tuple[str, str]]:
    """The folders above the root, and what the text names there. The cell must learn no other name."""
    climbs = max((len(run) // 3 for run in re.findall(r"(?:\.\./)+", text)), default=0)
    levels = min(max(climbs - depth, 1), _MOST_LEVELS, len(snapshot.root.top.parents))
    for level in range(1, levels + 1):
        up = "/".join([".."] * level)
        yield up, OUTSIDE
        for name in snapshot.names_in(up):
            if name != snapshot.root.top.parts[-level] and name in text and name in _names(text):
                yield f"{up}/{name}", OUTSIDE


@lru_cache(maxsize=1)
def _names(text: str) -> set[str]:
    return {*re.findall(r"[\w.-]+", text), *re.findall(r'[^/"\n]+', text)}
