"""Makes a case from a folder. It is recorded out of sight, and appears whole or not at all."""

import os
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfmatrix.authoring.case_text import lists_data
from tfmatrix.authoring.init import schema_hint
from tfmatrix.authoring.record import NotRecorded, Recorded, record
from tfmatrix.authoring.reproduction import Copy, config_folder, parse_prior
from tfmatrix.compare.behaviour import Run
from tfmatrix.errors import Fatal
from tfmatrix.matrix.discovery import find_cases
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.spec.yaml_file import shown
from tfmatrix.spec.yaml_text import block
from tfmatrix.workspace.tree import write_tree


@dataclass(frozen=True)
class Request:
    name: str
    source: Path
    title: str | None
    issue: str | None
    lists: VersionLists
    prior: list[str]
    timeout: float | None


def new_case(project: Project, request: Request, run: Run) -> Recorded:
    target = _target(project.root, request.name)
    if request.issue and not re.fullmatch(r"https?://\S+", request.issue):
        raise Fatal(f"--issue '{request.issue}' is not a web address.", "Give the report's full URL.")
    if not (request.lists.engines or project.lists.engines):
        raise Fatal("No engine is listed.", "Add --terraform or --opentofu, or `engines` in matrix.yaml.")
    copy = Copy(project.root / "cases")
    text = schema_hint(project.root, target, "case") + _case_text(request, copy, target)
    (project.root / ".tfmatrix").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="new-", dir=project.root / ".tfmatrix") as scratch:
        staged = Path(scratch) / target.name
        write_tree(copy.tree, staged)
        (staged / "case.yaml").write_bytes(text.encode())
        try:
            case = project.case(staged / "case.yaml", judged=False)
            case.case = replace(case.case, path=target.relative_to(project.root).as_posix())
            recorded = record(case, run)
        except NotRecorded:
            raise
        except Fatal as error:
            place = rf"{re.escape(shown(staged))}/case\.yaml:[0-9]+: "
            raise Fatal(re.sub(place, "The case was not made: ", str(error)), status=error.status) from None
        (staged / "case.yaml").write_bytes(recorded.file.text.encode())
        target.parent.mkdir(parents=True, exist_ok=True)
        os.rename(staged, target)
    file = replace(recorded.file, path=target / "case.yaml")
    return replace(recorded, file=file, remarks=copy.remarks() + recorded.remarks)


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


def _case_text(request: Request, copy: Copy, target: Path) -> str:
    folder = config_folder(request.source)
    prior, prior_folder = parse_prior(request.prior, folder)
    place = copy.take(folder)
    if prior_folder:
        prior["dir"] = copy.take(prior_folder)
    seconds = request.timeout
    settings: dict[str, Any] = {
        "title": request.title,
        "issue": request.issue,
        "dir": None if place == "." else place,
        "timeout": int(seconds) if seconds and seconds.is_integer() else seconds,
        "prior": prior,
        **lists_data(request.lists, target),
    }
    lines = (line for key, value in settings.items() if value for line in block(key, value, spread=True))
    return "".join(f"{line}\n" for line in lines)
