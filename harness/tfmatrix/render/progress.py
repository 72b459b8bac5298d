"""Live progress on standard error: bars on a terminal, and a line now and then in a log."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tfmatrix.api.listener import Listener
from tfmatrix.log import log
from tfmatrix.model.results import Result
from tfmatrix.render.console import size, warn
from tfmatrix.store.source import OnProgress
from tfmatrix.text import counted

if TYPE_CHECKING:
    from rich.progress import Progress as Bars

_LOG_EVERY_SECONDS = 15
_Update = Callable[[int, int | None, str], None]  # how many are done, of how many, and a note


class Progress(Listener):
    """Shows bars, but only while there is work, so that commands can print in between."""

    def __init__(self) -> None:
        self._bars: Bars | None = None
        self._changing = threading.Lock()

    @contextmanager
    def download(self, title: str) -> Iterator[OnProgress]:
        if not sys.stderr.isatty():
            warn(f"Downloading {title}")
        with self._bar(title) as update:
            yield lambda done, total: update(done, total, size(done))

    @contextmanager
    def cells(self, total: int) -> Iterator[Callable[[Result], None]]:
        done = surprises = 0

        def count(result: Result) -> None:
            nonlocal done, surprises
            done, surprises = done + 1, surprises + result.surprise
            note = f"{done}/{total} cells" + (f", {surprises} unexpected" if surprises else "")
            update(done, total, note)

        with self._logged_bar("Running") as update:
            update(0, total, f"0/{total} cells")
            yield count

    @contextmanager
    def shrinking(self) -> Iterator[Callable[[int, int], None]]:
        with self._logged_bar("Shrinking") as update:
            yield lambda lines, tries: update(0, None, f"{counted(lines, 'line')} left, try {tries:,}")

    def notice(self, text: str) -> None:
        warn(text)

    @contextmanager
    def _logged_bar(self, title: str) -> Iterator[_Update]:
        logged = time.monotonic()

        def log(_done: int, _total: int | None, note: str) -> None:
            nonlocal logged
            if time.monotonic() - logged > _LOG_EVERY_SECONDS:
                logged = time.monotonic()
                warn(note)

        with self._bar(title) as update:
            yield update if sys.stderr.isatty() else log

    @contextmanager
    def _bar(self, title: str) -> Iterator[_Update]:
        if not sys.stderr.isatty():
            yield lambda _done, _total, _note: None
            return
        with self._changing:
            bars = self._bars = self._bars or _started_bars()
            task = bars.add_task(title, total=None, note="")
        try:
            yield lambda done, total, note: bars.update(task, completed=done, total=total, note=note)
        finally:
            with self._changing:
                bars.remove_task(task)
                if not bars.tasks:
                    bars.stop()
                    self._bars = None


def _started_bars() -> "Bars":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    title, note = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[note]}"))
    bars = Progress(
        title, BarColumn(), note, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    bars.start()
    return bars


class _Decisions(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage(), "dim")


def show_decisions(wanted: bool) -> None:
    """Print the log of decisions on standard error from now on, or no longer."""
    log.handlers = [_Decisions()] if wanted else []
    log.setLevel(logging.INFO if wanted else logging.NOTSET)
