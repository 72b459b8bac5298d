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
from tfmatrix.compare.facts import RunCells
from tfmatrix.engine.commands import assignment
from tfmatrix.errors import Fatal
from tfmatrix.execution.session import Session
from tfmatrix.files import shown
from tfmatrix.matrix.cells import Cell, may_climb
from tfmatrix.matrix.discovery import find_cases
from tfmatrix.matrix.expand import LoadedCase
from tfmatrix.matrix.folders import variant_at
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.model.not_run import MissingVariables
from tfmatrix.model.steps import DEFAULT_STEPS
from tfmatrix.model.tree import Entry, Tree
from tfmatrix.secrets.case_settings import CleanSettings, without_secrets_in
from tfmatrix.spec.models import versions_data
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.spec.yaml_text import block
from tfmatrix.text import listed
from tfmatrix.workspace.repository import config_files, test_files
from tfmatrix.workspace.root import Root
from tfmatrix.workspace.tree import TreeBuilder, write_tree

_WHOLE_CASE = ("title", "issue", "expect", "variants", "engines")


@dataclass(frozen=True)
class NewCase:
    """What `new` was asked for."""

    name: str
    source: Path
    request: Request
    title: str | None = None
    issue: str | None = None
    bad: str | None = None


def new_case(project: Project, wanted: NewCase, run: RunCells, session: Session) -> Recorded:
    """Make and record the case. With no steps given, a reproduction's test files run too."""
    if wanted.request.steps or _own_settings(wanted) or not test_files(wanted.source):
        return _made(project, wanted, run, session)

    def made(*steps: str) -> Recorded:
        return _made(project, replace(wanted, request=wanted.request.with_steps(steps)), run, session)

    try:
        return made(*DEFAULT_STEPS, "test")
    except NotRecorded as refusal:
        if not any(isinstance(result.not_run, MissingVariables) for result in refusal.results):
            raise
    return made("init", "validate", "test")  # the tests bring their own variables


def _made(project: Project, wanted: NewCase, run: RunCells, session: Session) -> Recorded:
    target, request = _target(project.root, wanted.name), wanted.request
    if project.root / "cases" in wanted.source.resolve().parents:
        next_step = "Move it out, or give it a case.yaml and use `tfmatrix record`."
        raise Fatal(f"{wanted.source} lies among the cases already.", next_step)
    if wanted.issue and not re.fullmatch(r"https?://\S+", wanted.issue):
        raise Fatal(f"--issue '{wanted.issue}' is not a web address.", "Give the report's full URL.")
    if not (request.versions.engines or project.lists.engines):
        raise Fatal("No engine is listed.", "Add --terraform or --opentofu, or `engines` in matrix.yaml.")
    copy = Copy(
        project.root / "cases", request.root, "\n".join(map(str, [*request.steps, request.spec.var_flags]))
    )
    if settings := _own_settings(wanted):
        copy.tree |= _whole_folder(wanted.source.resolve())
    else:
        copy.needed = _needed_in_place(project, wanted, session)
        settings = _from_flags(wanted, copy)
    settings = {
        "title": wanted.title,
        "issue": wanted.issue,
        **settings,
        **lists_data(request.versions, target),
    }
    hint = schema_hint(project.root, target, "case")
    (project.root / ".tfmatrix").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="new-", dir=project.root / ".tfmatrix") as scratch:
        staged = Path(scratch) / target.name
        staged.mkdir()
        write_tree(copy.tree, staged)
        try:
            case = _staged_case(project, staged, hint, settings)
            secrets = session.marks.secrets_of(_newest_cell(case))
            clean = without_secrets_in(settings, secrets, copy.tree)
            holders = list(clean.files)
            if settings.get("state") and "state" in secrets.met.others:
                holders.append(settings["state"])
                (staged / settings["state"]).chmod(0o600)
            for place, text in clean.files.items():
                (staged / place).parent.mkdir(exist_ok=True)
                (staged / place).touch(0o600)
                (staged / place).write_bytes(text.encode())
            case = copy.guarded(_staged_case(project, staged, hint, clean.settings))
            case.case = replace(case.case, path=target.relative_to(project.root).as_posix())
            recorded = record(case, run, wanted.bad)
        except NotRecorded:
            raise
        except Fatal as error:
            place = rf"{re.escape(shown(staged))}/case\.yaml:[0-9]+: "
            raise Fatal(re.sub(place, "The case was not made: ", str(error)), status=error.status) from None
        (staged / "case.yaml").write_bytes(recorded.file.text.encode())
        target.parent.mkdir(parents=True, exist_ok=True)
        os.rename(staged, target)
    file = replace(recorded.file, path=target / "case.yaml")
    return replace(
        recorded,
        file=file,
        written=True,
        remarks=copy.remarks() + _remarks(clean, holders) + recorded.remarks,
    )


def _staged_case(project: Project, folder: Path, hint: str, settings: dict[str, Any]) -> LoadedCase:
    """The case with these settings.

    What `new` is given is not yet known to be public, whatever the project says.
    """
    lines = [line for key, value in settings.items() if value for line in block(key, value, spread=True)]
    (folder / "case.yaml").write_bytes((hint + "".join(f"{line}\n" for line in lines)).encode())
    case = project.case(folder / "case.yaml", judged=False)
    return LoadedCase.read(case.file, replace(case.expansion, hides="secrets"))


def _newest_cell(case: LoadedCase) -> Cell:
    """A cell whose providers can say what they mark: the newest, since older engines may not ask them."""
    if not (cells := case.cells()):
        raise Fatal("These versions leave the case no cell.", "Choose others.")
    return max(reversed(cells), key=lambda cell: not any(build.missing for build in cell.builds))


def _needed_in_place(project: Project, wanted: NewCase, session: Session) -> tuple[str, ...]:
    """What the reproduction reads beyond its own folders, learnt by running it where it lies."""
    cells = variant_at(project, wanted.source, wanted.request, as_plain=True).cells()
    if not wanted.request.root:
        cells = list(filter(may_climb, cells))
    return session.needed_by(cells)


def _remarks(clean: CleanSettings, holders: list[str]) -> list[str]:
    remarks = []
    if holders:
        remarks.append(f"The secret values are in {listed(holders)}. Keep real ones out of git.")
    if clean.made_up:
        remarks.append(
            f"case.yaml has made-up values for the secrets in {listed(f'`{key}`' for key in clean.made_up)}."
        )
    return remarks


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


def _own_settings(wanted: NewCase) -> dict[str, Any] | None:
    """The steps and inputs that `shrink` leaves beside a reproduction. Flags replace them as a whole."""
    path, request = wanted.source / "case.yaml", wanted.request
    if request.says_more_than_a_case or request.root or request.spec.timeout or not path.is_file():
        return None
    settings = YamlFile.read(path).data()
    return settings if isinstance(settings, dict) and settings.keys().isdisjoint(_WHOLE_CASE) else None


def _whole_folder(folder: Path) -> Tree:
    """A folder's files, less what git ignores there, and what is private by its name."""
    snapshot = TreeBuilder(Root(folder))
    snapshot.include(".")
    return snapshot.entries


def _from_flags(wanted: NewCase, copy: Copy) -> dict[str, Any]:
    """The case's settings. What they name is added to `copy`."""
    request, source = wanted.request, wanted.source.resolve()
    spec = request.spec_at(wanted.source)
    place = copy.take(source) if config_files(source) else "."
    steps: list[Any] = []
    for written, step in zip(request.steps, spec.steps, strict=True):
        own = written | ({"dir": copy.take(Path(step.dir), Path(step.dir).name)} if step.dir else {})
        steps.append(own if len(own) > 1 else own["run"])
    prior = versions_data(spec.prior) if spec.prior else {}
    if spec.prior and spec.prior.dir:
        prior["dir"] = copy.take(Path(spec.prior.dir))
    return {
        "dir": None if place == "." else place,
        "timeout": int(spec.timeout) if spec.timeout and spec.timeout % 1 == 0 else spec.timeout,
        "prior": prior,
        "cloud": None if spec.cloud == "none" else spec.cloud,
        "steps": steps,
        **_inputs(request, copy),
    }


def _inputs(request: Request, copy: Copy) -> dict[str, Any]:
    def added(name: str, path: str) -> str:
        place, numbers = f"inputs/{name}", count(1)
        while place in copy.tree:
            place = f"inputs/{next(numbers)}-{name}"
        copy.tree[place] = Entry(request.files[path])
        return place

    spec = request.spec
    # Only the variable's type tells whether such a value is a list, a map or text.
    typed = [flag for flag in spec.var_flags if assignment(flag)[1].lstrip().startswith(("[", "{"))]
    return {
        "vars": dict(assignment(flag) for flag in spec.var_flags if flag not in typed),
        "var_flags": typed,
        "var_files": [added(Path(path).name, path) for path in spec.var_files],
        "env": spec.env,
        "state": spec.state and added("state.json", spec.state),
        "files": {place: added(Path(place).name, path) for place, path in spec.files.items()},
        "stubs": spec.stubs,
    }
