"""Notices when a step looks for something that is on the user's disk and was withheld from the cell.

In the place of each such path lies a link to a second link, which leads to itself. The kernel notes when a
link was last followed, so even `fileexists`, `fileset` and `try` leave a trace.
"""

import os
import posixpath
import shlex
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from tfmatrix.model.results import Diagnostic
from tfmatrix.model.tree import Entry, joined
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
        self._apart: dict[str, Entry] = {}  # the second links, where they must lie in the box's timed folder
        self._watched: dict[str, str] = {}  # by path in the box: what to say when it has been read
        places = {joined(layout.top, path): why for path, why in layout.config.withheld.items()}
        for number, (place, why) in enumerate(sorted(places.items())):
            said = f"{posixpath.relpath(place, layout.module)} {why}"
            if why == OUTSIDE and layout.module.startswith(f"{place}/"):
                self._watched[place] = said  # listing a folder leaves a trace too
            elif place not in occupied and not any(
                str(up) in self.tree for up in PurePosixPath(place).parents
            ):
                wire, loop = f"{box.timed or layout.tripwires}/{number}", Entry(b"%d" % number, "link")
                if box.timed:
                    self._apart[str(number)], way = loop, wire
                else:
                    self.tree[wire], way = loop, posixpath.relpath(wire, posixpath.dirname(place))
                self.tree[place] = Entry(os.fsencode(way), "link")
                self._watched[wire] = said
        self._decoy = f"{layout.tripwires}/decoy"
        self.tree[f"{self._decoy}/file"] = Entry()

    def arm(self) -> None:
        if self._apart:
            self._box.add(self._apart, self._box.timed)
        if self._watched:
            self._run(f'touch -h -a -t {_LONG_AGO} "$@"')

    def tripped(self, errors: Iterable[Diagnostic]) -> str | None:
        """What was looked for since they were armed."""
        if not self._watched:
            return None
        times = self._run('stat -c %X "$@" 2>/dev/null || stat -f %a "$@"').split()
        paths = zip([self._decoy, *self._watched], times, strict=False)
        read = [path for path, time in paths if time.isdigit() and int(time) > _SINCE]
        if read:
            self.arm()
        if self._decoy in read:  # a program on the host, such as du, has listed every folder
            read = [path for path in read[1:] if path in self.tree]
        if read:
            return self._watched[read[0]]
        # A file system that keeps no access times leaves only the error.
        if any("too many levels of symbolic links" in e.message.lower() for e in errors):
            return "a file that it reads was withheld from the cell"
        return None

    def _run(self, script: str) -> bytes:
        paths = shlex.join([self._decoy, *self._watched])
        return self._box.shell.run(
            f"(cd {shlex.quote(self._box.root)} && set -- {paths} && {{ {script}; }})"
        ).stdout
