"""Records a provider's schema, as a current engine prints it."""

import json
from collections.abc import Sequence
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.execution.provider_marks import printed_schema, schema_steps
from tfmatrix.execution.session import Session
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import one_build
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import Build
from tfmatrix.spec.recorded_schema import recording
from tfmatrix.workspace.configuration import words_of


def record_schema(project: Project, session: Session, provider: Build, used_by: Sequence[Path] | None) -> str:
    engine = one_build(project.resolver, "terraform", [Selector.parse("latest")])
    steps = schema_steps(session.runner, engine, provider)
    with session.runner.engine(steps) as running:
        running.run(steps[0])
        protocols = [number for number in (4, 5, 6) if running.speaks(provider, number)]
    if protocols in ([], [4]):
        raise Fatal(f"{provider} is too old to give a schema.", "Record a release made for Terraform 0.12.")
    printed = json.loads(printed_schema(session.runner, engine, provider))
    [(address, schema)] = printed["provider_schemas"].items()
    files = [file for top in used_by or () for pattern in ("*.tf*", "*.tofu*") for file in top.rglob(pattern)]
    names = words_of(file.read_bytes() for file in files if file.is_file())
    return recording(address, schema, protocols, names if used_by else None)
