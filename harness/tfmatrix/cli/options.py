"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
    Option(metavar="SEL", help="Terraform versions, in place of the engine lists. Repeatable."),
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
