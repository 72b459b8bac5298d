"""Options that several commands share, and the harness that they set up."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

if TYPE_CHECKING:
    from tfmatrix.api.harness import Harness

Paths = Annotated[
    list[Path] | None,
    Argument(metavar="[PATH]...", help="Cases, or folders of cases. By default, all of them."),
]
Keywords = Annotated[
    str | None, Option("-k", metavar="EXPR", help="Only cells whose id, folder or tags match, as in pytest.")
]
CellIds = Annotated[list[str] | None, Option("--cell", metavar="ID", help="Only this cell. Repeatable.")]
Shard = Annotated[str | None, Option(metavar="I/N", help="Only the I-th of N shares of the cells.")]
Terraform = Annotated[
    list[str] | None,
    Option(
        metavar="SEL",
        help="Terraform versions, or the path of your own build, in place of the engine lists. Repeatable.",
    ),
]
OpenTofu = Annotated[
    list[str] | None,
    Option("--opentofu", "--tofu", metavar="SEL", help="OpenTofu versions, in place of the engine lists."),
]
Provider = Annotated[
    list[str] | None,
    Option(metavar="NAME=SEL", help="A provider's versions, in place of its list. Repeatable."),
]
Jobs = Annotated[int | None, Option("-j", "--jobs", min=1, help="Cells at once. By default, one a core.")]
Runtime = Annotated[
    str,
    Option(
        metavar="auto|docker|sandbox|host",
        envvar="TFMATRIX_RUNTIME",
        help="auto takes Docker, else the sandbox. host has no isolation.",
    ),
]
Direct = Annotated[bool, Option("--direct", help="Let engines start their providers, without the proxy.")]
Platform = Annotated[
    str | None, Option(metavar="OS_ARCH", help="Builds for another machine, like linux_arm64.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]


def _seconds(value: float | None) -> float | None:
    if value is not None and not 0 < value <= 86_400:
        raise BadParameter("give more than 0 seconds, and at most a day.")
    return value


Timeout = Annotated[float | None, Option(metavar="SECONDS", callback=_seconds, help="For each step.")]
Prior = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=VALUE,...",
        help="Apply first with these, as in terraform=1.5.7,random=3.1.0,dir=before.",
    ),
]
Steps = Annotated[
    list[str] | None,
    Option(
        "--step",
        metavar="CMD",
        help="A command to run, like 'apply'. Repeatable; by default init, validate, plan.",
    ),
]
Variables = Annotated[
    list[str] | None, Option("--var", metavar="NAME=VALUE", help="A variable's value. Repeatable.")
]
VarFiles = Annotated[
    list[Path] | None, Option("--var-file", metavar="FILE", help="Variable values. A later file wins.")
]
Env = Annotated[
    list[str] | None, Option("--env", metavar="NAME=VALUE", help="An environment variable. Repeatable.")
]
Fixtures = Annotated[
    list[str] | None,
    Option("--file", metavar="DEST=SRC", help="Put the file SRC at DEST, under ~/ or the module."),
]
Stubs = Annotated[
    Path | None, Option(metavar="FILE", help="YAML answers for data sources that need a cloud.")
]
State = Annotated[
    Path | None, Option(metavar="FILE", help="Begin with a copy of this state, without refreshing.")
]
ShowValues = Annotated[
    bool, Option("--show-values", help="Show and store values that depend on your variables and state.")
]
Root = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="The folder that the configuration may read; by default its repository or project.",
    ),
]
Cloud = Annotated[str | None, Option(metavar="emulated", help="Send aws calls to an emulator in the cell.")]
Bad = Annotated[
    str | None, Option(metavar="[NAME=]VERSION", help="A release that shows the bug, to mark the rules.")
]


def harness(root: Path | None, runtime: str, jobs: int | None, direct: bool, **more: bool) -> "Harness":
    """A harness that shows its progress. It is loaded only now, to keep `--help` quick."""
    from tfmatrix.api.harness import Harness
    from tfmatrix.render.progress import Progress

    return Harness(root, runtime=runtime, jobs=jobs, direct=direct, listener=Progress(), **more)
