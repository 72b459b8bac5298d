"""The layout and wording that `check` and `diff` share."""

from collections.abc import Sequence

from tfmatrix.matrix.folders import Folder
from tfmatrix.model.names import title
from tfmatrix.model.results import BuildInfo, Diagnostic
from tfmatrix.model.toolchain import Build
from tfmatrix.render.console import first, paragraph, say, width
from tfmatrix.text import clipped


def build_title(build: Build | BuildInfo) -> str:
    return title(build.name, build.version or "")


def show_errors(folder: Folder, errors: Sequence[Diagnostic], indent: int, most: int = 2) -> None:
    for error in first(errors, most, "error", indent):
        place = folder.place(error)
        paragraph(f"{place}: {error.as_line()}" if place else error.as_line(), indent, hang=2, most=3)
        if error.code and error.code.strip():
            say(
                f"{'':<{indent + 2}}| {clipped(error.code.strip().splitlines()[0], width() - indent - 4)}",
                "dim",
            )


def hidden_note(*, show_values: bool) -> str:
    """What to say when a result lacks something."""
    if show_values:
        return "Values that depend on a secret stay hidden."
    return (
        "Values that depend on a secret or a private input are hidden. --show-values shows all but secrets."
    )
