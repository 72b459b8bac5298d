"""A cell's files in its box: laid out for each step, carried from folder to folder, and read back."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from tfmatrix import limits
from tfmatrix.engine.eras import Era
from tfmatrix.errors import MachineError
from tfmatrix.execution.stub_files import stub_files
from tfmatrix.execution.tripwires import Tripwires
from tfmatrix.hcl.file_kinds import is_state
from tfmatrix.model.not_run import FileMissed
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.steps import Step
from tfmatrix.model.toolchain import Build
from tfmatrix.model.tree import Entry, Tree, joined
from tfmatrix.runtime.base import Box, unpacked
from tfmatrix.runtime.shell import Shell
from tfmatrix.store.scratch import remove_tree
from tfmatrix.workspace.layout import STATE_FILE, Layout
from tfmatrix.workspace.tree import write_tree

_CRASH_LOG = re.compile(r"(^|/)crash(\.[0-9]+)?\.log$")


class CellFiles:
    """Knows what it has put into the box, and so what the steps have made there."""

    layout: Layout  # of the latest step

    def __init__(self, box: Box, platform: str) -> None:
        self._box = box
        self._platform = platform
        self._laid: dict[str, Entry] = {}
        self._untouched = True
        self._wires: Tripwires | None = None

    @property
    def folder(self) -> str:
        """Where the engine runs."""
        return self._path(self.layout.module)

    def lay_out(self, step: Step, providers: Iterable[Build]) -> None:
        """Add what the step needs and the box lacks. `providers` are those that the engine starts itself."""
        before = self.layout.module if self._laid else None
        layout = self.layout = Layout(step.target.config, step.inputs)
        programs = {build: self._box.program(build) for build in providers}
        tree = layout.tree(Era.of(step.target.toolchain.engine), self._platform, programs)
        tree = {**tree, **{joined(layout.top, path): entry for path, entry in stub_files(step).items()}}
        plugins = [path for path in self._laid if path.startswith(f"{layout.plugins}/")]
        if stale := [path for path in plugins if path not in tree]:
            self._box.shell.output(f"rm -rf {shlex.quote(self._path(layout.plugins))}")
            self._laid = {path: e for path, e in self._laid.items() if path.split("/")[0] != layout.plugins}
        self._take_up_wires()
        if layout.config.withheld:
            self._wires = Tripwires(self._box, layout, set(_with_parents({**self._laid, **tree})))
            tree = {**tree, **self._wires.tree}
        new = {path: entry for path, entry in tree.items() if self._laid.get(path) != entry}
        if self._untouched:
            self._box.put(new)
        elif new or stale:
            self._box.add(new)
        self._laid, self._untouched = self._laid | new, False
        if before and before != layout.module:
            self._carry_over(before)
        if self._wires:
            self._wires.arm()

    def missed(self, errors: Iterable[Diagnostic]) -> FileMissed | None:
        """What a step has looked for that is on the user's disk and not here."""
        return self._wires.tripped(errors) if self._wires else None

    def has_state(self) -> bool:
        return bool(self._laid and self._read(self.layout.place(STATE_FILE)))

    def forget_backend(self) -> None:
        self._box.shell.output(f"rm -f {shlex.quote(self.folder)}/.terraform/terraform.tfstate")

    def modules(self) -> list[str]:
        """The folders in the root that `init` has taken for modules."""
        listed = self._read(self.layout.place(".terraform/modules/modules.json")) or b""
        folders = (
            json.loads(text) for text in re.findall(rb'"Dir":("(?:[^"\\]|\\["\\]|\\u\w{4})*")', listed)
        )
        return [joined(self.layout.config.root, f) for f in folders if not f.startswith((".terraform/", "/"))]

    def clear(self) -> None:
        """Remove all that set-up left."""
        places = shlex.join(self._path(name) for name in {path.split("/")[0] for path in self._laid})
        self._box.shell.output(f"chmod -R u+rwx {places} 2>/dev/null; rm -rf {places}")
        self._laid, self._wires = {}, None

    def states(self) -> dict[str, bytes]:
        """Each state that an apply here has used, by its path from the root module.

        A workspace or a local backend's `path` may put it anywhere, so states are known by their contents.
        """
        top = shlex.quote(self._path(self.layout.top))
        found = self._box.shell.run(f"""cd {top} && grep -rl '"lineage":' .; cd /""").stdout
        states = {}
        for name in os.fsdecode(found).splitlines():
            path = joined(self.layout.top, name)
            if "/.terraform/" not in path and not path.endswith(".backup"):
                data, place = self._read(path) or b"", posixpath.relpath(path, self.layout.module)
                if self._laid.get(path) != Entry(data) or (is_state(place) and "/" not in place):
                    states[place] = data
        return states

    def read(self, places: Iterable[str]) -> dict[str, str | None]:
        """Files by their paths from the root module, or from ~/; None for one that is absent."""
        found = {place: self._read(self.layout.place(place)) for place in places}
        return {
            place: None if data is None else data.decode(errors="replace") for place, data in found.items()
        }

    def changed(self) -> dict[str, str | None]:
        """The text files in the root module's folder that steps made, changed or removed."""
        now = self._copy(self._box.shell, self.layout.module, without=".terraform")
        laid = {
            posixpath.relpath(path, self.layout.module): entry
            for path, entry in self._laid.items()
            if path.startswith(f"{self.layout.module}/")
        }
        changed: dict[str, str | None] = {}
        for place in sorted(
            place for place in now.keys() | laid.keys() if not (is_state(place) or _CRASH_LOG.search(place))
        ):
            entry = now.get(place)
            if entry is None and laid[place].kind in ("file", "program"):
                changed[place] = None
            elif (
                entry
                and entry != laid.get(place)
                and entry.kind in ("file", "program")
                and b"\0" not in entry.data
            ):
                changed[place] = entry.data.decode(errors="replace")
        return changed

    def keep(self, target: Path) -> None:
        """Copy the cell's files out, as data."""
        tree = self._copy(self._box.new_shell(), self.layout.top)  # after a timeout, the first shell is busy
        remove_tree(target)
        write_tree(tree, target)

    def _take_up_wires(self) -> None:
        """Remove the tripwires: the next configuration may have real files in their place."""
        if self._wires and (wires := self._wires.tree):
            self._box.shell.output(f"rm -f {shlex.join(map(self._path, wires))}")
            self._laid = {path: entry for path, entry in self._laid.items() if path not in wires}
        self._wires = None

    def _carry_over(self, old: str) -> None:
        """Move the state, and all else that steps made in the old folder, to the new one."""
        source, target = shlex.quote(self._path(old)), shlex.quote(self.folder)
        # Links to modules lead into the old folder, and `init` makes them again.
        listing = self._box.shell.output(f"(cd {source} && rm -rf .terraform/modules && find . -print0)")
        laid = set(_with_parents(self._laid))
        paths = [joined(old, name) for name in os.fsdecode(listing).split("\0") if name]
        made = []
        for path in paths:
            folder = posixpath.dirname(path)
            is_new = folder in laid and path not in laid
            if is_new or (folder == old and is_state(path)):
                made.append(f"./{posixpath.relpath(path, old)}")
        if names := shlex.join(made):
            self._box.shell.output(
                f"(cd {source} && tar -cf - {names} | tar -xf - -C {target} && rm -rf {names})"
            )

    def _copy(self, shell: Shell, folder: str, without: str = "") -> Tree:
        # BusyBox's tar may lack --exclude.
        names = f"find . -name {without} -prune -o -print0" if without else "find . -print0"
        script = f"(cd {shlex.quote(self._path(folder))} && {names} | xargs -0 tar -cf - --no-recursion)"
        done = shell.run(script, most_bytes=2 * limits.CELL_DISK_BYTES)
        if not done.stdout:  # tar also fails for one unreadable file, and still gives the others
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise MachineError(f"the cell's files could not be read: {said}")
        return unpacked(done.stdout)

    def _read(self, path: str) -> bytes | None:
        quoted = shlex.quote(self._path(path))
        done = self._box.shell.run(f"[ -e {quoted} ] && {{ [ ! -f {quoted} ] || cat {quoted}; }}")
        return None if done.status else done.stdout

    def _path(self, path: str) -> str:
        return f"{self._box.root}/{path}"


def _with_parents(paths: Mapping[str, Entry]) -> Iterable[str]:
    for path in paths:
        while path:
            yield path
            path = posixpath.dirname(path)
