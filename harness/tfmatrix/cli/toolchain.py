"""`tfmatrix image` and `tfmatrix schema`: commands on one toolchain."""

from pathlib import Path
from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import say, warn, write


def image(
    terraform: options.Terraform = None,
    opentofu: options.OpenTofu = None,
    provider: options.Provider = None,
    tag: Annotated[str | None, typer.Option("--tag", "-t", help="A name for the image.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save it, for `docker load`.")] = None,
) -> None:
    """Build one self-contained image of an engine and its providers."""
    from contextlib import closing

    from tfmatrix.errors import Fatal
    from tfmatrix.matrix.discovery import working_root
    from tfmatrix.matrix.project import Project
    from tfmatrix.matrix.toolchains import VersionLists, one_build
    from tfmatrix.model.toolchain import program_name
    from tfmatrix.render.progress import Progress
    from tfmatrix.runtime.docker import Docker
    from tfmatrix.runtime.docker_container import daemon_errors

    flags = VersionLists.from_flags(terraform, opentofu, provider)
    if len(flags.engines) != 1:
        raise Fatal("An image holds one engine.", "Name it with --terraform or --opentofu.")
    with Project(working_root()) as project, closing(Docker(project.store)) as docker:
        project.installer.show_download = Progress().download
        lists = {**flags.engines, **flags.providers}
        builds = [one_build(project.resolver, name, selectors) for name, selectors in lists.items()]
        programs = {build: project.installer.install(build) for build in builds}
        with daemon_errors():
            name = docker.images.export(docker.images.holding(programs), tag, out)
    say(name)
    engine = program_name(builds[0].name)
    script = f"cp -r /src work && cd work && {engine} init && {engine} plan"
    warn(f"Try it: docker run --rm --network none -v \"$PWD\":/src:ro {name} sh -c '{script}'")


def schema(
    provider: Annotated[str, typer.Argument(metavar="NAME=VERSION", help="Like exoscale/exoscale=0.62.3.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, standard output.")] = None,
    used_by: Annotated[
        list[Path] | None,
        typer.Option(
            "--for", metavar="DIR", exists=True, help="Keep only the types named under this folder."
        ),
    ] = None,
    runtime: options.Runtime = "auto",
) -> None:
    """Record a provider's schema, for cases to use where no source has the build."""
    from tfmatrix.authoring.schema import record_schema
    from tfmatrix.matrix.toolchains import VersionLists, one_build

    [(name, selectors)] = VersionLists.from_flags(None, None, [provider]).providers.items()
    with options.harness(None, {"runtime": runtime, "direct": True}) as harness:
        build = one_build(harness.project.resolver, name, selectors)
        text = record_schema(harness.project, harness.session, build, used_by)
    if out:
        out.write_text(text, encoding="utf-8")
        say(f"Recorded {build} in {out}. Name it under `schemas` in case.yaml.")
    else:
        write(text, end="")
