"""Records a provider's schema, as a current engine prints it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.execution.session import Session
from tfmatrix.matrix.cells import Inputs, Target
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import one_build
from tfmatrix.model.selectors import Selector
from tfmatrix.model.toolchain import Build, Toolchain, short_name
from tfmatrix.spec.recorded_schema import recording
from tfmatrix.workspace.configuration import Loader


def record_schema(project: Project, session: Session, provider: Build, used_by: Sequence[Path] | None) -> str:
    engine = one_build(project.resolver, "terraform", [Selector.parse("latest")])
    with project.store.temporary_folder() as folder:
        required = {short_name(provider.name): {"source": provider.name}}
        (folder / "main.tf.json").write_text(json.dumps({"terraform": {"required_providers": required}}))
        config = Loader(folder, project.resolver.module).load(folder, with_tofu=False)
    with session.runner.workbench(Target(config, Toolchain(engine, (provider,))), Inputs()) as bench:
        protocols = [number for number in (4, 5, 6) if bench.speaks(provider, number)]
        if protocols in ([], [4]):
            raise Fatal(
                f"{provider} is too old to give a schema.", "Record a release made for Terraform 0.12."
            )
        bench.output(bench.commands.init())
        [(address, schema)] = json.loads(bench.output(bench.commands.provider_schemas()))[
            "provider_schemas"
        ].items()
    files = [file for top in used_by or () for pattern in ("*.tf*", "*.tofu*") for file in top.rglob(pattern)]
    names = {
        word
        for file in files
        if file.is_file()
        for word in re.findall(r"[\w-]+", file.read_text(errors="replace"))
    }
    return recording(address, schema, protocols, names if used_by else None)
