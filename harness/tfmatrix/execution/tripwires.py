"""Notices when a step looks for something that is on the user's disk and not in the cell.

In the place of each such path lies a link to a second link, which leads to itself. The kernel notes when a
link was last followed, and when a folder was last listed, so even `fileexists`, `fileset` and `try` leave a
trace.
"""

import os
import posixpath
import shlex
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from tfmatrix.engine.phrases import LINK_LOOP
from tfmatrix.model.configuration import NOT_YET_GIVEN
from tfmatrix.model.not_run import FileMissed
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.tree import Entry, folder_of, joined
from tfmatrix.runtime.base import Box
from tfmatrix.workspace.layout import Layout
from tfmatrix.workspace.root import OUTSIDE

_LONG_AGO = "200001010000"
_SINCE = 1_000_000_000  # seconds; later than that, in any time zone


class Tripwires:
    """Those of one step's layout."""

    def __init__(self, box: Box, layout: Layout, occupied: Collection[str]) -> None:
        """`occupied` has the box's files and folders."""
        self.tree: dict[str, Entry] = {}
        self._box = box
        self._layout = layout
        self._apart: dict[str, Entry] = {}  # the second links, where they must lie in the box's timed folder
        self._links: dict[str, str] = {}  # by the second link: the path that it watches, from the root
        self._folders: dict[str, str] = {}  # likewise, by the folder whose listing is watched
        for number, (path, why) in enumerate(sorted(layout.config.withheld.items())):
            place = joined(layout.top, path)
            if why == OUTSIDE and layout.module.startswith(f"{place}/"):
                self._folders[place] = path
            elif place not in occupied and not any(
                str(up) in self.tree for up in PurePosixPath(place).parents
            ):
                self._lay(place, str(number), path)
                # The engine itself lists the folders of its modules.
                if why == NOT_YET_GIVEN and folder_of(path) not in layout.config.tree:
                    self._folders[posixpath.dirname(place)] = folder_of(path)
        self._control = f"{layout.tripwires}/control"
        self.tree[f"{self._control}/file"] = Entry()

    def arm(self) -> None:
        if self._apart:
            self._box.add(self._apart, self._box.timed)
        if self._links or self._folders:
            self._run(f'touch -h -a -t {_LONG_AGO} "$@"')

    def tripped(self, errors: Iterable[Diagnostic]) -> FileMissed | None:
        """What was looked for since they were armed."""
        if not (self._links or self._folders):
            return None
        times = self._run('stat -c %X "$@" 2>/dev/null || stat -f %a "$@"').split()
        read = [
            place
            for place, time in zip(self._watched, times, strict=False)
            if time.isdigit() and int(time) > _SINCE
        ]
        if read:
            self.arm()
        followed = [self._links[place] for place in read if place in self._links]
        listed = [self._folders[place] for place in read if place in self._folders]
        if self._control in read:  # a program such as du has listed every folder
            listed = []
        if followed or listed:
            return self._missed(followed, listed)
        # A file system that keeps no access times leaves only the error.
        if any(LINK_LOOP.search(error.message) for error in errors):
            return FileMissed("a file that it reads was withheld from the cell")
        return None

    def _missed(self, followed: list[str], listed: list[str]) -> FileMissed:
        """The cause to report. What can never be given comes first, since running again would not help."""
        withheld = self._layout.config.withheld
        refused = [
            path for path in (*listed, *followed) if withheld.get(path, NOT_YET_GIVEN) != NOT_YET_GIVEN
        ]
        first = [*refused, *followed, *listed][0]
        path = posixpath.relpath(joined(self._layout.top, first), self._layout.module)
        if refused:
            return FileMissed(f"{path} {withheld[first]}", path=path)
        return FileMissed(
            f"{path} could not be given to the cell", path=path, wanted=tuple(followed), listed=tuple(listed)
        )

    def _lay(self, place: str, name: str, path: str) -> None:
        wire, loop = f"{self._box.timed or self._layout.tripwires}/{name}", Entry(name.encode(), "link")
        if self._box.timed:
            self._apart[name], way = loop, wire
        else:
            self.tree[wire], way = loop, posixpath.relpath(wire, posixpath.dirname(place))
        self.tree[place] = Entry(os.fsencode(way), "link")
        self._links[wire] = path

    @property
    def _watched(self) -> list[str]:
        return [self._control, *self._links, *self._folders]

    def _run(self, script: str) -> bytes:
        root, paths = shlex.quote(self._box.root), shlex.join(self._watched)
        return self._box.shell.run(f"(cd {root} && set -- {paths} && {{ {script}; }})").stdout
