"""The command line. Each command imports what it needs only when it runs, to keep `--help` quick."""

import gc
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, ParamSpec

import typer

from tfmatrix import __version__
from tfmatrix.cli import authoring, bisect, check, history, run, shrink, store, toolchain
from tfmatrix.errors import Fatal, MachineError
from tfmatrix.render.console import print_json, say, warn

P = ParamSpec("P")


def _interruptible(command: Callable[P, None]) -> Callable[P, None]:
    """With `--json`, an interrupted command still prints the cells that finished."""

    @wraps(command)
    def run_it(*arguments: P.args, **options: P.kwargs) -> None:
        from tfmatrix.api.listener import Interrupted
        from tfmatrix.model.results import document

        try:
            command(*arguments, **options)
        except Interrupted as stopped:
            if options["as_json"]:
                print_json(document(stopped.results, interrupted=True))
            raise

    return run_it


app = typer.Typer(
    help="Regression tests across Terraform, OpenTofu and provider versions.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(_interruptible(run.run))
app.command("list")(run.list_cells)
app.command()(run.show)
app.add_typer(authoring.app)
app.command()(_interruptible(bisect.bisect))
app.command()(shrink.shrink)
app.command()(_interruptible(check.check))
app.command()(_interruptible(check.diff))
app.add_typer(history.app, name="history")
app.command()(history.report)
app.command()(store.lock)
app.command()(store.fetch)
app.command()(store.cache)
app.command()(toolchain.image)
app.command()(toolchain.schema)
app.command()(store.doctor)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"tfmatrix {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def execute(arguments: list[str]) -> int:
    """Run one command and return its exit status. Errors are caught here, once."""
    try:
        app(arguments, prog_name="tfmatrix")
    except SystemExit as ending:
        return int(ending.code or 0)
    except Fatal as error:
        warn(f"error: {error}")
        return error.status
    except MachineError as error:
        warn(f"error: {error}")
    except OSError as error:
        warn(f"error: {error.filename or 'the machine failed'}: {error.strerror or error}")
    except Exception:  # left alone it would exit with 1, which means a regression
        import traceback

        warn(f"{traceback.format_exc()}\nerror: tfmatrix itself failed. Please report this.")
    return 3


def main() -> None:
    gc.set_threshold(50_000)  # at the default, a tenth of the start-up goes to collecting nothing
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    sys.exit(execute(sys.argv[1:]))
