"""How a harness tells of its progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tfmatrix.model.results import Result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or a signal ended a command. It holds the results of the cells that had finished."""

    def __init__(self, results: list[Result]) -> None:
        super().__init__()
        self.results = results


class Listener:
    """Ignores everything. A subclass may show it."""

    @contextmanager
    def download(self, title: str) -> Iterator[Callable[[int, int | None], None]]:
        """Lasts as long as a download, and gives what is called with the bytes so far and in all."""
        yield lambda _done, _total: None

    @contextmanager
    def cells(self, total: int) -> Iterator[Callable[[Result], None]]:
        """Lasts as long as a batch of cells, and gives what is called with each result."""
        yield lambda _result: None

    @contextmanager
    def shrinking(self) -> Iterator[Callable[[int, int], None]]:
        """Lasts as long as a shrink, and gives what is called with the lines left and the tries so far."""
        yield lambda _lines, _tries: None

    def notice(self, text: str) -> None:
        """Something that the user may want to know before it happens."""
