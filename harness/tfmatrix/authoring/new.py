"""Makes a case from a folder. It is recorded out of sight, and appears whole or not at all."""

import os
import re
import tempfile
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from tfmatrix.authoring.case_text import lists_data
from tfmatrix.authoring.init import schema_hint
from tfmatrix.authoring.record import NotRecorded, Recorded, record
from tfmatrix.authoring.reproduction import Copy
from tfmatrix.authoring.secret_inputs import set_secrets_apart
from tfmatrix.compare.behaviour import Run
from tfmatrix.errors import Fatal
from tfmatrix.matrix.discovery import find_cases
from tfmatrix.matrix.plain_folder import FolderOptions
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.not_run import MissingVariables
from tfmatrix.model.steps import DEFAULT_STEPS, Inputs
from tfmatrix.model.tree import Entry, Tree
from tfmatrix.spec.yaml_file import YamlFile, shown
from tfmatrix.spec.yaml_text import block
from tfmatrix.workspace.repository import config_files
from tfmatrix.workspace.root import Root
from tfmatrix.workspace.tree import Snapshot, write_tree

_TEST_FILE = re.compile(r"\.(tf|tofu)test\.(hcl|json)$")
_WHOLE_CASE = ("title", "issue", "expect", "variants", "engines")


@dataclass(frozen=True)
class Request:
    """What `new` was asked for."""

    name: str
    source: Path
    title: str | None
    issue: str | None
    lists: VersionLists
    options: FolderOptions
    bad: str | None = None


def new_case(project: Project, request: Request, run: Run) -> Recorded:
    """With no steps given, a reproduction's test files run too."""
    if request.options.steps or _own_settings(request) or not _has_tests(request.source):
        return _made(project, request, run)

    def made(*steps: str) -> Recorded:
        return _made(project, replace(request, options=replace(request.options, steps=steps)), run)

    try:
        return made(*DEFAULT_STEPS, "test")
    except NotRecorded as refusal:
        if not any(isinstance(result.not_run, MissingVariables) for result in refusal.results):
            raise
    return made("init", "validate", "test")  # the tests bring their own variables


def _made(project: Project, request: Request, run: Run) -> Recorded:
    target = _target(project.root, request.name)
    if request.issue and not re.fullmatch(r"https?://\S+", request.issue):
        raise Fatal(f"--issue '{request.issue}' is not a web address.", "Give the report's full URL.")
    if not (request.lists.engines or project.lists.engines):
        raise Fatal("No engine is listed.", "Add --terraform or --opentofu, or `engines` in matrix.yaml.")
    copy = Copy(project.root / "cases", request.options.root, "\n".join(request.options.steps))
    own = _own_settings(request)
    if own:
        copy.tree |= _whole_folder(request.source.resolve())
    settings = own or _from_flags(request, copy)
    settings = {
        "title": request.title,
        "issue": request.issue,
        **settings,
        **lists_data(request.lists, target),
    }
    lines = (line for key, value in settings.items() if value for line in block(key, value, spread=True))
    text = schema_hint(project.root, target, "case") + "".join(f"{line}\n" for line in lines)
    (project.root / ".tfmatrix").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="new-", dir=project.root / ".tfmatrix") as scratch:
        staged = Path(scratch) / target.name
        write_tree(copy.tree, staged)
        (staged / "case.yaml").write_bytes(text.encode())
        try:
            given = project.case(staged / "case.yaml", judged=False).cells()
            secrets = set_secrets_apart(staged / "case.yaml", given[0]) if given else []
            case = copy.guarded(project.case(staged / "case.yaml", judged=False))
            case.case = replace(case.case, path=target.relative_to(project.root).as_posix())
            recorded = record(case, run, request.bad)
        except NotRecorded:
            raise
        except Fatal as error:
            place = rf"{re.escape(shown(staged))}/case\.yaml:[0-9]+: "
            raise Fatal(re.sub(place, "The case was not made: ", str(error)), status=error.status) from None
        (staged / "case.yaml").write_bytes(recorded.file.text.encode())
        target.parent.mkdir(parents=True, exist_ok=True)
        os.rename(staged, target)
    file = replace(recorded.file, path=target / "case.yaml")
    return replace(recorded, file=file, written=True, remarks=copy.remarks() + secrets + recorded.remarks)


def _target(root: Path, name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", name):
        raise Fatal(
            f"'{name}' cannot name a case.", "Use letters, digits and hyphens, as in my-bug or engine/my-bug."
        )
    target = root / "cases" / name.removeprefix("cases/")
    if os.path.lexists(target):
        raise Fatal(
            f"{shown(target)} already exists.", "Choose another name, or use `tfmatrix record` on it."
        )
    for other in (path.parent for path in find_cases([root])):
        if other.name == target.name or target.is_relative_to(other):
            raise Fatal(f"There is already a case at {shown(other)}.", "Choose another name.")
    return target


def _own_settings(request: Request) -> dict[str, Any] | None:
    """The steps and inputs that `shrink` leaves beside a reproduction. Flags replace them as a whole."""
    path = request.source / "case.yaml"
    if request.options != FolderOptions() or not path.is_file():
        return None
    settings = YamlFile.read(path).data()
    return settings if isinstance(settings, dict) and settings.keys().isdisjoint(_WHOLE_CASE) else None


def _whole_folder(folder: Path) -> Tree:
    """Less what git ignores there, and what is private by its name."""
    snapshot = Snapshot(Root(folder))
    snapshot.include(".")
    return snapshot.entries


def _from_flags(request: Request, copy: Copy) -> dict[str, Any]:
    """The case's settings. What they name is added to `copy`."""
    settings = request.options.settings(request.source)
    source = request.source.resolve()
    place = copy.take(source) if config_files(source) else "."
    for step in (step for step in settings.get("steps", ()) if isinstance(step, dict) and "dir" in step):
        step["dir"] = copy.take(Path(step["dir"]), Path(step["dir"]).name)
    if "dir" in settings.get("prior", ()):
        settings["prior"]["dir"] = copy.take(Path(settings["prior"]["dir"]))
    return {
        "dir": None if place == "." else place,
        **settings,
        **_inputs(request.options.inputs.together().inputs, copy),
    }


def _inputs(inputs: Inputs, copy: Copy) -> dict[str, Any]:
    def added(name: str, data: bytes) -> str:
        place = next(p for n in count() if (p := f"inputs/{f'{n}-' if n else ''}{name}") not in copy.tree)
        copy.tree[place] = Entry(data)
        return place

    # Only the variable's type tells whether such a value is a list, a map or text.
    typed = [flag for flag in inputs.var_flags if flag.partition("=")[2].lstrip().startswith(("[", "{"))]
    return {
        "vars": dict(flag.split("=", 1) for flag in inputs.var_flags if flag not in typed),
        "var_flags": typed,
        "var_files": [added(name, data) for name, data in inputs.var_files],
        "env": dict(inputs.env),
        "state": inputs.state and added("state.json", inputs.state),
        "files": {place: added(Path(place).name, data) for place, data in inputs.files.items()},
        "stubs": inputs.stubs,
    }


def _has_tests(folder: Path) -> bool:
    return any(
        _TEST_FILE.search(file.name) for place in (folder, folder / "tests") for file in place.glob("*")
    )
