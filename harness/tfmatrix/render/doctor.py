"""What `doctor` found, in words."""

from typing import TYPE_CHECKING

from tfmatrix.render.console import say

if TYPE_CHECKING:
    from tfmatrix.doctor import DoctorReport


def print_doctor(report: "DoctorReport") -> None:
    """Lines are not wrapped, so that a command can be copied whole."""
    for check in report.checks:
        mark, title = "ok" if check.ok else "NO", f"{check.kind} {check.name}"
        say(f"{mark:<4}{title:<22}{check.detail}", "" if check.ok else "yellow")
        if check.remedy:
            say(check.remedy, indent=26)
    runtimes = report.working("runtime")
    if not runtimes:
        say("No runtime ran a cell here.", "bold")
    elif report.status:
        say(
            f"Cells will run in {runtimes[0]}, but new builds cannot be had until a source is mended.", "bold"
        )
    else:
        say(f"Cells will run in: {runtimes[0]}", "bold")
