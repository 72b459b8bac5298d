"""A program: runs the cells that its parent sends it, until the parent closes the connection or dies."""

import sys
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection

from tfmatrix.execution.session import Session
from tfmatrix.matrix.project import Project
from tfmatrix.model.results import CellRun


def main(parent: Connection) -> None:
    def answer(done: Future[CellRun]) -> None:
        with suppress(OSError):
            parent.send(None if done.cancelled() or done.exception() else done.result())

    root, settings = parent.recv()
    with (
        Project(root, runtime=settings.runtime) as project,
        Session(project, settings) as session,
        suppress(EOFError, OSError),
    ):
        while True:
            session.start([parent.recv()])[0].add_done_callback(answer)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
