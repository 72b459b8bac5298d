"""A program: runs the cells that its parent sends it, until the parent closes the connection or dies."""

import io
import pickle
import sys
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from tfmatrix.execution.session import Session
from tfmatrix.matrix.project import Project
from tfmatrix.model.hidden import Hidden, unhidden
from tfmatrix.model.results import Result


def main(parent: Connection) -> None:
    def answer(done: Future[Result]) -> None:
        """On None, the parent runs the cell itself, and so meets the error."""
        with suppress(OSError):
            _Writer(data := io.BytesIO()).dump(
                None if done.cancelled() or done.exception() else done.result()
            )
            parent.send_bytes(data.getvalue())

    root, settings = parent.recv()
    with (
        Project(root, runtime=settings.runtime) as project,
        Session(project.installer, settings, project.resolver) as session,
    ):
        known: dict[int, object] = {}
        with suppress(EOFError, OSError):
            while True:
                known |= parent.recv()
                reader = _Reader(io.BytesIO(parent.recv_bytes()))
                reader.known = known
                session.start([reader.load()])[0].add_done_callback(answer)


class _Writer(pickle.Pickler):
    """Keeps what a result hides, which the parent must still be able to compare."""

    def reducer_override(self, value: object) -> Any:
        return (Hidden, (unhidden(value), str(value))) if isinstance(value, Hidden) else NotImplemented


class _Reader(pickle.Unpickler):
    known: dict[int, object]

    def persistent_load(self, key: int) -> object:
        return self.known[key]


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
