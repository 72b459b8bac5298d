"""An HTTP proxy that refuses everything."""

import socket
import threading
from contextlib import suppress

from tfmatrix.runtime.base import REFUSAL


class Refuser:
    def __init__(self, listener: socket.socket) -> None:
        self.hits = 0
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._listener = listener
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self.hits += 1
                with connection, suppress(OSError):
                    connection.settimeout(1)
                    connection.recv(1 << 16)
                    connection.sendall(REFUSAL.encode())

    def close(self) -> None:
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
