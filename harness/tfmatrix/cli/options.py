"""Options that several commands share, and the harness that they set up."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from typer import Argument, Option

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
        help="A version, a range or the path of your own build, in place of the engine lists. Repeatable.",
    ),
]
OpenTofu = Annotated[
    list[str] | None,
    Option("--opentofu", "--tofu", metavar="SEL", help="OpenTofu versions, in place of the engine lists."),
]
Provider = Annotated[
    list[str] | None,
    Option("--provider", metavar="NAME=SEL", help="A provider's versions, in place of its list. Repeatable."),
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


Timeout = Annotated[float | None, Option(metavar="SECONDS", help="For each step.")]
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
    list[Path] | None,
    Option(
        "--var-file", metavar="FILE", help="Variable values. A later file wins; `check` tries each by itself."
    ),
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
    bool, Option("--show-values", help="Show what depends on private inputs too, though never a secret.")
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


Verbose = Annotated[
    bool, Option("--verbose", help="Say each decision: every run of a cell and why, and every build.")
]

# The flag for each keyword that commands share, with its default.
_SHARED: dict[str, tuple[Any, Any]] = {
    "terraform": (Terraform, None),
    "opentofu": (OpenTofu, None),
    "providers": (Provider, None),
    "steps": (Steps, None),
    "vars": (Variables, None),
    "var_files": (VarFiles, None),
    "env": (Env, None),
    "files": (Fixtures, None),
    "stubs": (Stubs, None),
    "state": (State, None),
    "cloud": (Cloud, None),
    "prior": (Prior, None),
    "root": (Root, None),
    "timeout": (Timeout, None),
    "jobs": (Jobs, None),
    "runtime": (Runtime, "auto"),
    "direct": (Direct, False),
    "verbose": (Verbose, False),
}


class Running(TypedDict, total=False):
    """The flags of every command that runs cells."""

    jobs: int | None
    runtime: str
    direct: bool
    verbose: bool


def with_shared_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each key of its typed dictionaries `given` and `running`.

    `given` has the type of its `Harness` method's keywords, so the two take the same inputs.
    """
    own = inspect.signature(command).parameters
    groups = {
        name: own[name].annotation.__annotations__.keys() for name in ("given", "running") if name in own
    }
    parameters = []
    for name, parameter in own.items():
        keys = [key for key in _SHARED if key in groups.get(name, ())]
        flags = [
            parameter.replace(name=key, annotation=_SHARED[key][0], default=_SHARED[key][1]) for key in keys
        ]
        parameters += flags or [parameter]

    @wraps(command)
    def with_groups(**values: Any) -> None:
        grouped = {name: {key: values.pop(key) for key in keys} for name, keys in groups.items()}
        command(**values, **grouped)

    with_groups.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_groups.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_groups


def harness(root: Path | None, running: Running | None = None, **more: bool) -> "Harness":
    """A harness that shows its progress. It is loaded only now, to keep `--help` quick."""
    from tfmatrix.api.harness import Harness
    from tfmatrix.render.progress import Progress, show_decisions

    flags = running or {}
    show_decisions(flags.get("verbose", False))
    runtime, jobs, direct = flags.get("runtime"), flags.get("jobs"), flags.get("direct", False)
    return Harness(root, runtime=runtime, jobs=jobs, direct=direct, listener=Progress(), **more)
