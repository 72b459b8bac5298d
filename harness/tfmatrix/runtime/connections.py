"""Threads that accept connections and copy bytes."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from tfmatrix.runtime.base import Serve


def start_thread(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def accept_all(listener: socket.socket, serve: Serve) -> Callable[[], None]:
    """Serve each connection in a thread of its own. Returns what stops the listener."""

    def accept() -> None:
        with listener, suppress(OSError):
            while True:
                start_thread(serve, listener.accept()[0])

    def stop() -> None:
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)

    start_thread(accept)
    return stop


def pump(read: Callable[[int], bytes], write: Callable[[bytes], object], end: Callable[[], object]) -> None:
    """Copy until either side is gone, and then call `end`."""
    with suppress(OSError):
        while data := read(1 << 16):
            write(data)
    with suppress(OSError):
        end()
