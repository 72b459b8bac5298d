"""Records a provider's schema, as a current engine prints it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from tfmatrix.errors import Fatal, MachineError
from tfmatrix.execution.session import Session
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import one_build
from tfmatrix.model.selectors import Selector
from tfmatrix.model.steps import Reads, Step, Target
from tfmatrix.model.toolchain import Build, Toolchain, short_name
from tfmatrix.spec.recorded_schema import recording
from tfmatrix.workspace.configuration import Loader


def record_schema(project: Project, session: Session, provider: Build, used_by: Sequence[Path] | None) -> str:
    engine = one_build(project.resolver, "terraform", [Selector.parse("latest")])
    with project.store.temporary_folder() as folder:
        required = {short_name(provider.name): {"source": provider.name}}
        (folder / "main.tf.json").write_text(json.dumps({"terraform": {"required_providers": required}}))
        config = Loader(folder, project.resolver.module).load(folder, with_tofu=False)
    target, reads = Target(config, Toolchain(engine, (provider,))), Reads(stdout=True)
    steps = [
        Step("init", ("init",), target),
        Step("schema", ("providers", "schema", "-json"), target, reads=reads),
    ]
    with session.runner.engine(steps) as running:
        init = running.run(steps[0])
        protocols = [number for number in (4, 5, 6) if running.speaks(provider, number)]
        if protocols in ([], [4]):
            raise Fatal(
                f"{provider} is too old to give a schema.", "Record a release made for Terraform 0.12."
            )
        printed = running.run(steps[1]) if init.outcome == "pass" else init
    if printed.outcome != "pass":
        raise MachineError(f"`{printed.command}` failed: {' '.join(d.message for d in printed.diagnostics)}")
    [(address, schema)] = json.loads(printed.stdout or "")["provider_schemas"].items()
    files = [file for top in used_by or () for pattern in ("*.tf*", "*.tofu*") for file in top.rglob(pattern)]
    names = {
        word
        for file in files
        if file.is_file()
        for word in re.findall(r"[\w-]+", file.read_text(errors="replace"))
    }
    return recording(address, schema, protocols, names if used_by else None)
