"""The first candidate: a case or a plain folder, with all that it reads, as one folder of its own."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tfmatrix.hcl.syntax import descendants
from tfmatrix.matrix.expand import Variant
from tfmatrix.model.toolchain import Build
from tfmatrix.model.tree import Tree, folder_of, joined
from tfmatrix.shrink.candidate import SETTINGS, Candidate, json_bytes
from tfmatrix.spec.models import OtherTarget, versions_data
from tfmatrix.workspace.walk import REMOTE_FOLDER

_MOST_LINK_HOPS = 8
_REMOTE = "remote"


def first_candidate(variant: Variant, engines: list[Build]) -> Candidate:
    """The variant as one folder. Remote modules are part of it, as they are of a cell."""
    copy, spec = _Copy(variant, engines), variant.spec
    steps = [
        copy.target(step)
        | {"run": step.run, "vars": step.vars, "env": step.env, "stdin": step.stdin, "timeout": step.timeout}
        | {"var_files": list(map(copy.file, step.var_files))}
        for step in spec.steps
    ]
    producer = spec.inputs_from
    settings: dict[str, Any] = {
        "dir": None if steps and all(step.dir for step in spec.steps) else copy.folder(spec.dir or "."),
        "steps": [step["run"] if len(step) == 1 else step for step in map(_given, steps)],
        "prior": spec.prior and (_given(copy.target(spec.prior)) or {"dir": copy.folder(spec.dir or ".")}),
        "inputs_from": producer and {"dir": copy.folder(producer.dir), "encode": producer.encode},
        "timeout": variant.owner.expansion.request.spec.timeout or spec.timeout,
        "cloud": None if spec.cloud == "none" else spec.cloud,
        "replies": [
            reply.model_dump(exclude_unset=True) | ({"file": copy.file(reply.file)} if reply.file else {})
            for reply in spec.replies
        ],
        "schemas": {
            name: {v: copy.file(path) for v, path in own.items()} for name, own in spec.schemas.items()
        },
        "vars": spec.vars,
        "var_flags": list(spec.var_flags),
        "env": dict(spec.env),
        "stubs": dict(spec.stubs),
        "var_files": list(map(copy.file, spec.var_files)),
        "files": {place: copy.file(path) for place, path in spec.files.items()},
        "state": spec.state and copy.added("state.json", variant.read("state", spec.state)),
    }
    return Candidate(copy.files | {SETTINGS: json_bytes(_given(settings))})


def without_constraints(base: Candidate) -> Candidate:
    """The candidate without any constraint on the version of the engine or of a provider."""
    changes = []
    for file in base.hcl_files():
        for node in (node for node in descendants(file.root) if node.type in ("attribute", "object_elem")):
            name, around = file.header(node)[0], [header[0] for header in file.enclosing(node)]
            is_short = (
                around[-1:] == ["required_providers"]
                and node.type == "attribute"
                and b"{" not in file.bytes_of(node)
            )
            if is_short or (
                name in ("version", "required_version") and around[:1] in (["terraform"], ["provider"])
            ):
                changes.append(file.removing(node))
    return base.edited(changes)


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}


class _Copy:
    """Gathers files. Each method returns the place that it gave them."""

    def __init__(self, variant: Variant, engines: list[Build]) -> None:
        self.files: dict[str, bytes] = {}
        self._variant = variant
        self._case = variant.owner
        self._engines = engines
        self._tops: dict[Path, str] = {}  # folders that share no root keep apart

    def folder(self, path: str) -> str:
        folder = (self._case.folder / path).resolve()
        # What an OpenTofu reads may hold more than what a Terraform does.
        for config in (self._case.config(folder, engine) for engine in self._engines):
            top = Path(joined(str(folder), posixpath.relpath("/", f"/{config.root}")))
            under = self._tops.setdefault(top, f"other{len(self._tops)}" if self._tops else ".")
            for place, data in _without_links(config.tree):
                place = joined(under, place.replace(REMOTE_FOLDER, _REMOTE))
                self.files[place] = data.replace(REMOTE_FOLDER.encode(), _REMOTE.encode())
        return joined(under, config.root)

    def file(self, path: str) -> str:
        return self.added(Path(path).name, self._variant.read("files", path))

    def added(self, name: str, data: bytes) -> str:
        while self.files.get(f"inputs/{name}", data) != data:
            name = f"1-{name}"
        self.files[f"inputs/{name}"] = data
        return f"inputs/{name}"

    def target(self, other: OtherTarget) -> dict[str, Any]:
        return versions_data(other, self._case.folder) | {"dir": other.dir and self.folder(other.dir)}


def _without_links(
    tree: Tree, at: str = ".", shown_as: str = ".", hops: int = 0
) -> Iterator[tuple[str, bytes]]:
    """The files at or under a path, with a copy in place of each link."""
    for path, entry in tree.items():
        if at in (".", path) or path.startswith(f"{at}/"):
            place = joined(shown_as, path if at == "." else path[len(at) + 1 :])
            if entry.kind in ("file", "program"):
                yield place, entry.data
            elif entry.kind == "link" and hops < _MOST_LINK_HOPS:
                target = joined(folder_of(path), entry.data.decode(errors="surrogateescape"))
                is_loop = target == "." or path.startswith(f"{target}/")
                yield from () if is_loop else _without_links(tree, target, place, hops + 1)
