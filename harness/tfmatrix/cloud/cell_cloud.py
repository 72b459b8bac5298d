"""One cell's cloud. A call goes to the case's replies, the emulator and the shipped sign-in, in turn."""

import shlex
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from tfmatrix.cloud.authority import Authority
from tfmatrix.cloud.blame import unanswered
from tfmatrix.cloud.emulator import Account, Emulator
from tfmatrix.cloud.listener import HttpListener
from tfmatrix.cloud.messages import Broken, Replies, Request, Response, filled, matches, shipped
from tfmatrix.cloud.refusals import Refusals
from tfmatrix.cloud.sign_in import SignIn
from tfmatrix.data import serves
from tfmatrix.errors import MachineError
from tfmatrix.model.not_run import NeedsCloud
from tfmatrix.model.results import Cloud
from tfmatrix.model.steps import Reply, Step
from tfmatrix.model.toolchain import short_name
from tfmatrix.runtime.base import Box
from tfmatrix.runtime.shell import Shell

_CERTIFICATE = "authority.pem"
_HOPELESS_TRIES = 4
_HOPELESS_SECONDS = 15
_LOOK_SECONDS = 1


class CellCloud(ExitStack):
    """Answers the calls of one box, through all its steps."""

    def __init__(
        self, box: Box, authority: Authority, replies: Sequence[Reply], emulator: Emulator | None
    ) -> None:
        super().__init__()
        self.replies = Replies(replies)
        self.refusals = Refusals()
        self.kind: Cloud = "emulated" if emulator else "replies" if replies else "none"
        self.failure: MachineError | None = None
        self._box = box
        self._certificate = authority.certificate
        self._sign_in = SignIn()
        self._account = self.enter_context(Account(emulator)) if emulator else None
        self._writing = threading.Lock()
        self._url = box.listen(HttpListener(authority, self._answer, self._note_unreadable).serve)

    def prepare(self, step: Step, home: str) -> dict[str, str]:
        """Write what the step's providers sign in with. Returns what their environment gains."""
        self._step, self._home = step, home
        self._types = [short_name(build.name) for build in step.target.toolchain.providers]
        self._sign_in.guess(step)
        certificate = f"{self._box.root}/{_CERTIFICATE}"
        _write(self._box.shell, {certificate: self._certificate} | self._home_files())
        proxies = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY", "http_proxy"), self._url)
        return proxies | {"SSL_CERT_FILE": certificate}

    def begin_command(self) -> None:
        self.refusals.begin_step()
        self._connections = FailingConnections(self._box.failed_connections)

    def is_hopeless(self) -> bool:
        """Whether the command keeps trying what nothing will answer. It is asked a few times a second."""
        self._connections.look()
        return any(is_hopeless(call.tries) for call in self.refusals.latest) or is_hopeless(
            self._connections.tries
        )

    def waited_for(self) -> NeedsCloud | None:
        """What a command was still trying when it was stopped."""
        if call := next((call for call in self.refusals.latest if is_retrying(call.tries)), None):
            return NeedsCloud(f"it kept trying, and {unanswered(call)}")
        if is_retrying(self._connections.tries):
            return NeedsCloud(
                "it kept trying to connect to a server that is not in the cell, such as one on localhost"
            )
        return None

    def configuring(self, shell: Shell, provider_type: str, settings: Any) -> None:
        """Provide the profile or the context that a provider is about to ask for."""
        with self._writing:
            if isinstance(settings, dict) and self._sign_in.learn(provider_type, settings):
                _write(shell, self._home_files())

    def _home_files(self) -> dict[str, bytes]:
        """Where the case has a file of its own, that whole folder is left to it."""
        own = {place.rpartition("/")[0] for place in self._step.inputs.files}
        return {
            f"{self._home}/{place}": data
            for place, data in self._sign_in.files.items()
            if f"~/{place.rpartition('/')[0]}" not in own
        }

    def _answer(self, request: Request) -> Response | Broken:
        try:
            return self._first_answer(request)
        except Exception as error:  # the provider would report it as the cloud's answer
            failure = (
                error if isinstance(error, MachineError) else MachineError(f"the cloud failed: {error!r}")
            )
            self.failure = self.failure or failure
            return Response(400)

    def _first_answer(self, request: Request) -> Response | Broken:
        self.refusals.last = None
        if response := self.replies.answer(request):
            return response
        emulator = self._account if serves("aws", request.host) else None
        if emulator and (response := emulator.answer(request, self._sign_in.chosen_account(request))):
            return response
        for reply in self._shipped("sign_in"):
            if matches(reply, request):
                return filled(reply, self._sign_in.values(request))
        return self.refusals.refuse(
            request,
            self._shipped("refusals"),
            emulator_lacks_it=emulator is not None,
            reads_statuses="http" in self._step.target.config.data_sources,
        )

    def _shipped(self, key: str) -> list[Reply]:
        # An engine's own S3 backend signs in as the aws provider does.
        return [reply for name in dict.fromkeys([*self._types, "aws"]) for reply in shipped(name, key)]

    def _note_unreadable(self, host: str) -> None:
        self.refusals.unreadable.add(host)


def _write(shell: Shell, files: dict[str, bytes]) -> None:
    """Each file appears whole, since another provider may be reading it."""
    commands = []
    for path, data in files.items():
        folder, place = shlex.quote(path.rpartition("/")[0]), shlex.quote(path)
        writing = f"printf %s {shlex.quote(data.decode())} >{place}.new && mv -f {place}.new {place}"
        commands.append(f"{{ [ -d {folder} ] || mkdir -p {folder}; }} && {writing}")
    shell.output(" && ".join(commands) or ":")


def is_retrying(tries: Sequence[float]) -> bool:
    """Clients back off, so the next try may take longer to come than all before it did."""
    return len(tries) >= 3 and time.monotonic() - tries[-1] < 2 * (tries[-1] - tries[0]) + 2


def is_hopeless(tries: Sequence[float]) -> bool:
    """Whether it has just tried again, after so long that it will not give up soon."""
    for_long = len(tries) >= _HOPELESS_TRIES and tries[-1] - tries[0] > _HOPELESS_SECONDS
    return for_long and time.monotonic() - tries[-1] < 2


class FailingConnections:
    """When connections that pass the listener by have failed, within one command."""

    def __init__(self, count: Callable[[], int]) -> None:
        self.tries: list[float] = []
        self._count = count
        self._counted: int | None = None
        self._next_look = time.monotonic() + 2 * _LOOK_SECONDS  # most commands have ended by then

    def look(self) -> None:
        if (now := time.monotonic()) >= self._next_look:
            before, self._counted, self._next_look = self._counted, self._count(), now + _LOOK_SECONDS
            if before is not None and self._counted > before:
                self.tries.append(now)
