"""The proxy that a cell's programs are pointed at. It ends TLS, and passes nothing on."""

import re
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from http.client import responses
from urllib.parse import urlsplit

import h11

from tfmatrix import limits
from tfmatrix.cloud.authority import Authority
from tfmatrix.cloud.messages import Broken, Request, Response

_MOST_IDLE = 48
_MOST_BODY_BYTES = 256 * limits.MIB
_FRAMING = ("transfer-encoding", "connection", "expect")


class HttpListener:
    """Reads the requests of one cell's connections, and writes what `answer` says to each."""

    def __init__(
        self,
        authority: Authority,
        answer: Callable[[Request], Response | Broken],
        unreadable: Callable[[str], None],
    ) -> None:
        """`unreadable` is told each host whose client does not trust the authority, or speaks no HTTP/1."""
        self._authority = authority
        self._answer = answer
        self._unreadable = unreadable
        self._idle: dict[socket.socket, None] = {}  # those between requests, the oldest first
        self._changing = threading.Lock()

    def serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError, h11.ProtocolError):
            if connection.family != socket.AF_UNIX:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if not (tunnel := self._converse(connection, None)):
                return
            try:
                context = self._authority.context_for(urlsplit(f"//{tunnel}").hostname or "")
                with context.wrap_socket(connection, server_side=True) as secured:
                    self._converse(secured, tunnel)
            except ssl.SSLEOFError:
                pass  # clients drop a new connection when an old one comes free
            except (ssl.SSLError, ValueError, h11.ProtocolError):
                self._unreadable(_without_usual_port(tunnel))

    def _converse(self, connection: socket.socket, tunnel: str | None) -> str | None:
        """Answer requests until the connection ends, or the client asks for a tunnel: then name its host."""
        http = h11.Connection(h11.SERVER, max_incomplete_event_size=limits.MIB)
        while isinstance(head := self._next_request(http, connection), h11.Request):
            if head.method == b"CONNECT":
                connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                return head.target.decode()
            answer = self._answer(_request(head, _body(http, connection), tunnel))
            if isinstance(answer, Broken):
                connection.sendall(f"{answer.line}\r\n\r\n".encode())
                break
            connection.sendall(_written(http, answer, with_body=head.method != b"HEAD"))
            if http.our_state is h11.MUST_CLOSE:
                break
            http.start_next_cycle()
        return None

    def _next_request(self, http: h11.Connection, connection: socket.socket) -> object:
        """Clients keep idle connections, each of which costs descriptors here, so the oldest are dropped."""
        with self._changing:
            self._idle[connection] = None
            if len(self._idle) > _MOST_IDLE:
                del self._idle[oldest := next(iter(self._idle))]
                with suppress(OSError):
                    socket.socket.shutdown(oldest, socket.SHUT_RDWR)
        try:
            return _next_event(http, connection)
        finally:
            with self._changing:
                self._idle.pop(connection, None)


def _next_event(http: h11.Connection, connection: socket.socket) -> object:
    while (event := http.next_event()) is h11.NEED_DATA:
        if http.they_are_waiting_for_100_continue:
            connection.sendall(http.send(h11.InformationalResponse(status_code=100, headers=[])))
        http.receive_data(connection.recv(1 << 16))
    return event


def _body(http: h11.Connection, connection: socket.socket) -> bytes:
    body = bytearray()
    while isinstance(event := _next_event(http, connection), h11.Data):
        body += event.data
        if len(body) > _MOST_BODY_BYTES:
            raise ValueError("the request is too large")
    return bytes(body)


def _request(head: h11.Request, body: bytes, tunnel: str | None) -> Request:
    host, target = tunnel, head.target.decode("latin-1")
    if host is None:  # a proxy is sent the whole URL
        url = urlsplit(target)
        host, target = url.netloc.rpartition("@")[2], url._replace(scheme="", netloc="").geturl()
    headers = ((name.decode(), value.decode("latin-1")) for name, value in head.headers)
    kept = tuple(header for header in headers if header[0] not in _FRAMING)
    return Request(head.method.decode(), _without_usual_port(host), target or "/", kept, body)


def _written(http: h11.Connection, response: Response, *, with_body: bool) -> bytes:
    own = dict(response.headers).get("content-length")  # of what a HEAD leaves out
    length = own if own and not with_body else str(len(response.body))
    kept = [header for header in response.headers if header[0] not in (*_FRAMING, "content-length")]
    headers = [(name.encode(), value.encode()) for name, value in (*kept, ("content-length", length))]
    head = h11.Response(
        status_code=response.status, headers=headers, reason=responses.get(response.status, "")
    )
    body = response.body if with_body and response.status not in (204, 304) else b""
    return http.send(head) + http.send(h11.Data(body)) + http.send(h11.EndOfMessage())


def _without_usual_port(host: str) -> str:
    return re.sub(r":(80|443)$", "", host.lower())
