"""`tfmatrix lock`, `fetch` and `cache`."""

from typing import Annotated

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say, size, warn
from tfmatrix.text import counted


def lock(
    upgrade: Annotated[
        bool, typer.Option("--upgrade", help="Move every pin to what the sources have now.")
    ] = False,
    platform: options.Platform = None,
    as_json: options.Json = False,
) -> None:
    """Pin every selector and build in matrix.lock."""
    from tfmatrix.matrix.project import Project
    from tfmatrix.store.lock import LOCK_NAME, Lock
    from tfmatrix.store.lock_changes import changes, upgraded

    with Project(Project.root_of([]), platform=platform, upgrade=upgrade) as project:
        before, path = project.resolver.pins, project.root / LOCK_NAME
        missing = project.resolve_everything()
        if upgrade:
            upgraded(before, project.resolver.used, keep_unused=bool(project.resolver.silent)).write(path)
        else:
            project.add_pins()
        moved = list(changes(before, Lock.read(path)))
    reasons = sorted({build.missing + " (optional)" * build.optional for build in missing if build.missing})
    if as_json:
        print_json({"changes": moved, "missing": reasons})
    else:
        say("\n".join(moved) or f"{LOCK_NAME} is up to date.")
    for reason in [*project.resolver.silent.values(), *(f"Not pinned: {reason}" for reason in reasons)]:
        warn(reason, "yellow")
    raise typer.Exit(3 if any(not (build.optional or build.schema) for build in missing) else 0)


def fetch(
    paths: options.Paths = None,
    keywords: options.Keywords = None,
    terraform: options.Terraform = None,
    opentofu: options.OpenTofu = None,
    provider: options.Provider = None,
    platform: options.Platform = None,
    as_json: options.Json = False,
) -> None:
    """Download all that the cells need, so that they can run without a network."""
    import sys
    from contextlib import suppress
    from dataclasses import asdict

    from tfmatrix.errors import MachineError
    from tfmatrix.matrix.cells import missing_builds, real_builds
    from tfmatrix.matrix.filter import select
    from tfmatrix.matrix.project import Project
    from tfmatrix.matrix.toolchains import VersionLists
    from tfmatrix.model.results import BuildInfo
    from tfmatrix.render.progress import Progress
    from tfmatrix.store.bubblewrap import bubblewrap_program

    flags = VersionLists.from_flags(terraform, opentofu, provider)
    with Project(Project.root_of(paths or []), platform=platform) as project:
        project.installer.show_download = Progress().download
        cells = select(project.cells(paths or [], flags), keywords, [], flags)
        builds = real_builds(cells)
        problems = {str(error) for error in project.installer.install_all(builds)}
        held = [build for build in builds if build.sha256 and project.store.program(build.sha256)]
        if sys.platform == "linux":
            with suppress(MachineError):  # Docker may serve instead
                bubblewrap_program(project.store)
    problems |= {b.missing for b in missing_builds(cells) if b.missing and not (b.optional or b.schema)}
    problems |= {t.config.missing_module for cell in cells for t in cell.targets if t.config.missing_module}
    if as_json:
        rows = [asdict(BuildInfo.of(build)) for build in held]
        print_json({"builds": rows, "missing": sorted(problems)})
    else:
        say(f"The store at {project.store.root} holds {counted(len(held), 'build')} for these cells.")
    for problem in sorted(problems):
        warn(f"Not fetched: {problem}", "yellow")
    raise typer.Exit(3 if problems else 0)


def cache(
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove what this project's lock does not pin.")
    ] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Remove every download.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Hash every build, and remove the damaged.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show what the store holds, or prune it."""
    from contextlib import closing
    from dataclasses import asdict

    from tfmatrix.matrix.project import Project
    from tfmatrix.model.versions import Version
    from tfmatrix.store import upkeep
    from tfmatrix.store.cache import Store
    from tfmatrix.store.lock import LOCK_NAME, Lock

    with closing(Store()) as store:
        before = upkeep.disk_use(store.root)
        if clear or prune:
            upkeep.prune(store, Lock() if clear else Lock.read(Project.root_of([]) / LOCK_NAME))
        for entry in upkeep.remove_damaged(store) if verify else ():
            warn(f"Removed {entry.name} {entry.version}, which was damaged.", "yellow")
        entries = sorted(store.entries(), key=lambda entry: (entry.name, Version.parse(entry.version)))
        sizes = [(entry, upkeep.disk_use(store.folder(entry.sha256))) for entry in entries]
        total = upkeep.disk_use(store.root)
    if as_json:
        rows = [{**asdict(entry), "bytes": count} for entry, count in sizes]
        print_json({"path": str(store.root), "bytes": total, "builds": rows})
        return
    for entry, count in sizes:
        say(f"{entry.name + ' ' + entry.version:<40}{entry.platform:<14}{entry.source:<12}{size(count):>8}")
    freed = f"; freed {size(before - total)}" if clear or prune else ""
    say(f"{counted(len(entries), 'build')}, {size(total)} in {store.root}{freed}", "bold")
