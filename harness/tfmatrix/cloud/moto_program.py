"""A program for moto's own Python: it loads moto, and forks for each connection.

A fork answers the calls of its one connection and ends with it, so no state passes from cell to cell.
Each message is a length and that many bytes. The first names the backends to load before the fork;
then each call is a head in JSON and a body, and so is its answer. Its argument is the most memory
that a fork may use.
"""

import ctypes
import gc
import json
import os
import re
import resource
import signal
import socket
import struct
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

SOCKET = "emulator"
_LENGTH = struct.Struct(">Q")
_MOST_BYTES = 1 << 30
_PR_SET_DUMPABLE = 4
_ACCOUNT = "123456789012"
# The first signed call loads AWS's managed policies for every partition. This one changes nothing else.
_WARMING = [
    ["authorization", "AWS4-HMAC-SHA256 Credential=placeholder/20260101/us-east-1/sts/aws4_request"],
    ["content-type", "application/x-www-form-urlencoded"],
]
# moto's own ways of saying so, where it raises nothing.
_NOT_IMPLEMENTED = re.compile(
    rb"(?i)not yet implemented|not (yet )?been implemented|not implemented (in|by|yet)"
)
_IMAGE = re.compile(rb"ami-[0-9a-f]{8,}")
_S3_HOST = re.compile(r"(^|\.)s3[.-]")


def send(connection: socket.socket, *messages: bytes) -> None:
    connection.sendall(b"".join(_LENGTH.pack(len(message)) + message for message in messages))


def receive(connection: socket.socket) -> bytes:
    [length] = _LENGTH.unpack(_exactly(connection, _LENGTH.size))
    if length > _MOST_BYTES:
        raise EOFError
    return _exactly(connection, length)


def _exactly(connection: socket.socket, length: int) -> bytes:
    data = bytearray()
    while len(data) < length:
        if not (more := connection.recv(min(length - len(data), 1 << 20))):
            raise EOFError
        data += more
    return bytes(data)


class Moto:
    """moto's server, without its socket."""

    def __init__(self) -> None:
        self._server = import_module("moto.moto_server.werkzeug_app")
        self._dispatcher = self._server.DomainDispatcherApplication(self._new_app)
        self._dispatcher.get_backend_for_host = cache(
            self._dispatcher.get_backend_for_host
        )  # it lists a folder
        self._testing = import_module("werkzeug.test")
        self._own_images: set[bytes] = set()  # all that the cell has made, deleted or not

    def load(self, service: str, region: str) -> None:
        """Import a service and build its empty backend, so that no fork has to."""
        with suppress(Exception):
            if service not in self._dispatcher.app_instances:
                self._dispatcher.app_instances[service] = self._new_app(service)
            import_module("moto.backends").get_backend(service)[_ACCOUNT][region]
            import_module("moto.core.utils").get_service_model(service)

    def answer(self, head: bytes, sent: bytes) -> tuple[list[Any], bytes]:
        """The status is None for a call that moto does not implement, or fails on."""
        method, host, target, headers = json.loads(head)
        try:
            environ = self._environ(method, host, target, headers, sent)
            app = self._dispatcher.get_application(environ)
            chunks, status_line, answered = self._testing.run_wsgi_app(app, environ, buffered=True)
        except MemoryError:
            raise
        except Exception:
            return [None, [], None], b""
        status, body = int(status_line[:3]), b"".join(chunks)
        if status >= 500 or (status >= 400 and _NOT_IMPLEMENTED.search(body)):
            return [None, [], None], b""
        if self._lacks_public_data(app.service, host, dict(headers), sent, body):
            return [None, [], None], b""
        if app.service == "ec2" and re.search(rb"Action=(Create|Copy|Register)Image&", sent):
            self._own_images.update(_IMAGE.findall(body))
        if status == 200 and app.service == "s3" and method == "PUT" and "?" not in target:
            self._keep_bucket_tags(host, target, headers, sent)
        region = re.search(r"Credential=[^/]*/[^/]*/([\w-]+)/", environ.get("HTTP_AUTHORIZATION", ""))
        kept = [(name.lower(), str(value)) for name, value in answered]
        return [status, kept, region and (app.service, region[1])], body

    def _lacks_public_data(
        self, service: str, host: str, headers: dict[str, str], sent: bytes, body: bytes
    ) -> bool:
        """Whether moto's "there is none" is about something that every real account can read."""
        if service == "s3":  # moto takes any unsigned call for S3's, such as one to ip-ranges.amazonaws.com
            return not _S3_HOST.search(host)
        if service == "ssm":
            return b"ParameterNotFound" in body and b"/aws/service/" in sent
        if service == "ec2" and b"Action=DescribeImages&" in sent and b"<imageId>" not in body:
            own = headers.get("x-moto-account-id", _ACCOUNT).encode()
            of_others = re.search(rb"Owner\.\d+=(?!self|%s)|Name=owner-" % own, sent)
            return bool(of_others or set(_IMAGE.findall(sent)) - self._own_images)
        return False

    def _keep_bucket_tags(self, host: str, target: str, headers: list[list[str]], sent: bytes) -> None:
        """aws 6 sends a new bucket's tags with it, and moto 5.1 drops them: a false regression."""
        is_bucket = target == "/" or (host.startswith("s3.") and "/" not in target.strip("/"))
        if is_bucket and (tags := re.search(rb"(?s)<Tags>(.+)</Tags>", sent)):
            head = json.dumps(["PUT", host, f"{target}?tagging", headers]).encode()
            self.answer(head, b"<Tagging><TagSet>%s</TagSet></Tagging>" % tags[1])

    def _environ(self, method: str, host: str, target: str, headers: list[list[str]], body: bytes) -> Any:
        path, _, query = target.partition("?")
        own = [(name, value) for name, value in headers if name != "content-length"]
        builder = self._testing.EnvironBuilder(
            base_url=f"https://{host}", query_string=query, method=method, headers=own, data=body
        )
        unquoted = import_module("urllib.parse").unquote(path, "latin-1")
        given = {
            "PATH_INFO": unquoted,
            "RAW_URI": target,
            "REQUEST_URI": target,
            "CONTENT_LENGTH": str(len(body)),
        }
        return builder.get_environ() | given

    def _new_app(self, service: str) -> Any:
        app = self._server.create_backend_app(service)
        app.service = service
        app.config.update(PROPAGATE_EXCEPTIONS=True)
        routing = import_module("werkzeug.exceptions")
        for unrouted in (routing.NotFound, routing.MethodNotAllowed):  # a provider would read it as "gone"
            app.register_error_handler(unrouted, lambda _error: ("", 501))
        return app


def _serve(moto: Moto, connection: socket.socket) -> None:
    import_module("moto.moto_api._internal").mock_random.seed()
    with suppress(EOFError, OSError):
        while True:
            head, body = moto.answer(receive(connection), receive(connection))
            send(connection, json.dumps(head).encode(), body)


def main() -> None:
    os.environ.update(
        MOTO_IAM_LOAD_MANAGED_POLICIES="true",
        MOTO_ALLOW_NONEXISTENT_REGION="true",
        AWS_EC2_METADATA_DISABLED="true",
    )
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # no fork can read another's memory or descriptors
    resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
    gc.disable()
    moto = Moto()
    moto.load("iam", "us-east-1")
    moto.answer(
        json.dumps(["POST", "sts.amazonaws.com", "/", _WARMING]).encode(), b"Action=GetCallerIdentity"
    )
    os.umask(0)  # a container's user is not the harness's
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(os.path.join(os.environ["TMPDIR"], SOCKET))
    listener.listen(64)
    if os.fork():
        os._exit(0)  # which tells the harness that it listens
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as connection, suppress(EOFError, OSError):
            for service, region in json.loads(receive(connection)):
                moto.load(service, region)
            gc.freeze()  # a collection would copy every page
            if os.fork() == 0:
                try:
                    listener.close()
                    gc.enable()
                    _serve(moto, connection)
                finally:
                    os._exit(0)


if __name__ == "__main__":
    main()
