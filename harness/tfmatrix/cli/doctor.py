"""`tfmatrix doctor`: what works on this machine."""

import typer

from tfmatrix.cli import options
from tfmatrix.render.console import print_json


def doctor(as_json: options.Json = False) -> None:
    """Try each runtime with a real cell, and each source with a real download."""
    from tfmatrix.render.doctor import print_doctor

    report = options.harness(None, {"runtime": "auto"}).doctor()
    if as_json:
        print_json(report.to_json())
    else:
        print_doctor(report)
    raise typer.Exit(report.status)
