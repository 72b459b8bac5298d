"""`tfmatrix doctor`: what works on this machine."""

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json, say, size


def doctor(as_json: options.Json = False) -> None:
    """Say which runtimes and sources work on this machine."""
    import shutil
    from contextlib import closing

    from tfmatrix.errors import MachineError
    from tfmatrix.matrix.discovery import working_root
    from tfmatrix.matrix.project import Project
    from tfmatrix.runtime import start_runtime

    checks: list[tuple[str, str, bool, str]] = []
    with Project(working_root()) as project:
        free = shutil.disk_usage(project.store.scratch.path).free
        checks.append(("store", project.installer.platform, True, f"{project.store.root}, {size(free)} free"))
        for name in ("docker", "sandbox"):
            try:
                with closing(start_runtime(name, project.store)) as runtime:
                    proxy = "with" if runtime.shares_sockets else "without (it cannot share a socket)"
                checks.append(("runtime", name, True, f"works, {proxy} the provider proxy"))
            except MachineError as error:
                checks.append(("runtime", name, False, str(error)))
        for source in project.sources:
            try:
                releases = source.releases("terraform", project.installer.platform)
                checks.append(
                    ("source", source.name, True, f"answers, with {len(releases)} Terraform releases")
                )
            except MachineError as error:
                checks.append(("source", source.name, False, f"did not answer: {error}"))
    usable = {
        kind: [name for k, name, works, _ in checks if k == kind and works] for kind in ("runtime", "source")
    }
    if as_json:
        rows = [dict(zip(("kind", "name", "ok", "detail"), check, strict=True)) for check in checks]
        print_json({"checks": rows})
    else:
        for kind, name, works, detail in checks:
            say(f"{'ok' if works else 'NO':<4}{kind + ' ' + name:<22}{detail}", "" if works else "yellow")
        chosen = next(iter(usable["runtime"]), None)
        say(
            f"Cells will run in: {chosen}" if chosen else "No runtime isolates cells here. Start Docker.",
            "bold",
        )
    raise typer.Exit(0 if all(usable.values()) else 3)
