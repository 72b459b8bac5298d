"""A stage set up in its box, and the engine's commands run there."""

import codecs
import io
import re
import shlex
import tarfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfmatrix.data import cloud_facts, is_offline
from tfmatrix.engine import commands, failures
from tfmatrix.engine.diagnostics import distinct
from tfmatrix.engine.eras import Era
from tfmatrix.engine.plans import read_plan
from tfmatrix.errors import MachineError
from tfmatrix.matrix.cells import Inputs, Target
from tfmatrix.model.results import CommandLog, Diagnostic, Observation, Step
from tfmatrix.model.toolchain import Build, program_name, short_name
from tfmatrix.runtime.base import SYSTEM_PATH, Box
from tfmatrix.runtime.shell import Exhausted, Shell, TimedOut, command_line
from tfmatrix.store.scratch import remove_tree
from tfmatrix.workspace.layout import STATE_FILE, Layout
from tfmatrix.workspace.tree import joined

if TYPE_CHECKING:
    from tfmatrix.proxy.cell_proxy import CellProxy


def shared_environment(stage: Target, inputs: Inputs) -> dict[str, str]:
    """The part of a cell's environment that does not depend on its box."""
    env = {"PATH": SYSTEM_PATH, "USER": "nobody", **commands.ENVIRONMENT}
    for build in stage.toolchain.providers:
        env |= cloud_facts(short_name(build.name)).get("env", {})
    return env | dict(inputs.env)


class Workbench:
    def __init__(
        self,
        box: Box,
        stage: Target,
        inputs: Inputs,
        platform: str,
        direct: Sequence[Build],
        *,
        fast_gc: bool,
    ) -> None:
        """`direct` are the providers that the engine starts by itself."""
        layout = Layout(stage.config, inputs)
        self.proxy: CellProxy | None = None
        self.folder = f"{box.root}/{layout.module}"
        self.env = {"HOME": f"{box.root}/{layout.home}", "TMPDIR": box.tmp}
        self.env |= (commands.FAST_GC if fast_gc else {}) | shared_environment(stage, inputs)
        self._box = box
        self._inputs = inputs
        self._config = stage.config
        self._top = f"{box.root}/{layout.top}"
        self._engine = stage.toolchain.engine
        self._era = Era.of(self._engine)
        self._seen = Observation("pass")
        self._has_direct = bool(direct)
        self.commands = commands.Commands(
            self._era, f"{box.root}/{layout.plugins}", layout.variable_arguments(box.root)
        )
        box.put(layout.tree(self._era, platform, {build: box.program(build) for build in direct}))
        built_in = [build for build in stage.toolchain.providers if build.mode == "builtin"]
        self._direct_cloud = not all(is_offline(build.name) for build in (*direct, *built_in))
        if self._direct_cloud:
            self.env["HTTPS_PROXY"] = box.refuse_calls(box.shell)

    def steps(self, *, read_plan: bool) -> Observation:
        read_plan = read_plan and self._era.has_json
        plan = self.commands.plan(save=read_plan, refresh=self._inputs.state is None)
        self._run_all(("init", self.commands.init()), ("validate", self.commands.validate()), ("plan", plan))
        if read_plan and self._seen.outcome == "pass":
            self._read_plan()
        return self._seen

    def apply(self) -> Observation:
        self._run_all(("init", self.commands.init()), ("plan", self.commands.apply()))
        return self._seen

    def state(self) -> bytes:
        """An apply with nothing to do may write none."""
        path = shlex.quote(f"{self.folder}/{STATE_FILE}")
        return self._box.shell.output(f"[ ! -e {path} ] || cat {path}")

    def output(self, arguments: list[str]) -> str:
        """What a command prints that must succeed."""
        stdout = self.run("plan", arguments)
        if self._seen.outcome != "pass":
            raise MachineError(f"`{arguments[0]}` failed: {self._seen.cause}")
        return stdout

    def run(self, step: Step, arguments: list[str]) -> str:
        """Run one command, add what it showed to the observation, and return its standard output."""
        line = command_line([self._box.program(self._engine), *arguments], self.folder, self.env)
        stdout, status = "", None
        try:
            done = self._box.shell.run(line, self._inputs.timeout)
        except TimedOut:
            reason = f"{arguments[0]} did not finish within {self._inputs.timeout:g} s"
            seen = Observation("timeout", reason=reason, doubtful=True)
        else:
            stdout, status = done.stdout.decode(errors="replace"), done.status
            seen = failures.read_command(self._era, status, stdout, done.stderr.decode(errors="replace"))
        if self.proxy:
            seen = self.proxy.explain(seen)
        if seen.outcome != "pass":
            seen = self._explained(replace(seen, step=step))
        diagnostics = [*self._seen.diagnostics, *map(self._as_in_original, seen.diagnostics)]
        log = CommandLog(self._shown(arguments), status)
        self._seen = replace(
            seen, diagnostics=tuple(distinct(diagnostics)), commands=(*self._seen.commands, log)
        )
        return stdout

    def speaks(self, provider: Build, protocol: int) -> bool:
        """Offered one plugin protocol, a provider names it in its first line only if it speaks it."""
        start = command_line(
            [self._box.program(provider)], self.folder, self.env | commands.handshake(protocol)
        )
        line = self._box.shell.output(f"{{ {start} 2>/dev/null & }} | head -n 1")
        return line.split(b"|")[1:2] == [str(protocol).encode()]

    def keep(self, target: Path) -> None:
        """Copy the cell's files out, as data: a link that leaves them is dropped."""

        def safe(member: tarfile.TarInfo, path: str) -> tarfile.TarInfo | None:
            with suppress(tarfile.FilterError):
                return tarfile.data_filter(member, path)
            return None

        shell = self._box.new_shell()  # after a timeout, the first is still busy
        archive = shell.run(f"tar -cf - -C {shlex.quote(self._top)} .").stdout
        remove_tree(target)
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(target, filter=safe)

    def _run_all(self, *steps: tuple[Step, list[str]]) -> None:
        for step, arguments in steps:
            self.run(step, arguments)
            if self._seen.outcome != "pass":
                return

    def _read_plan(self) -> None:
        planned = self._seen
        text = self.output(self.commands.show())
        try:
            plan = read_plan(text.replace(self._box.root, Box.root))
        except (ValueError, KeyError, AttributeError) as error:
            raise MachineError(f"the plan could not be read ({error!r})") from error
        self._seen = replace(
            planned,
            commands=self._seen.commands,
            outputs=plan.outputs,
            actions=plan.actions,
            values=plan.values,
        )

    def _explained(self, seen: Observation) -> Observation:
        """Rule out the machine and the harness before the configuration is blamed."""
        shell = self._box.new_shell() if seen.outcome == "timeout" else self._box.shell
        if self._box.was_starved(shell):
            raise Exhausted("a process was killed for memory, or could not be started")
        if seen.outcome != "fail":
            return seen
        if failures.lacks_download(seen):
            reason = "the engine asked for a provider or a module that tfmatrix did not find in the files"
            return replace(seen, outcome="error", reason=reason)
        if failures.may_be_cloud_call(seen) and self._tried_network(shell):
            return replace(seen, outcome="blocked", reason="it calls a cloud or the network")
        if self._direct_cloud and seen.step == "plan" and failures.is_about_provider_settings(seen):
            return replace(seen, outcome="blocked", reason="a provider cannot be configured without a cloud")
        return replace(seen, reason=self._encoding_hint(seen))

    def _encoding_hint(self, seen: Observation) -> str | None:
        """The copy is faithful, and an engine's complaint about an encoding does not name it."""
        said = " ".join(f"{d.file} {d.message}" for d in seen.diagnostics if d.severity == "error")
        for path, entry in self._config.tree.items():
            refuses_mark = path.endswith(".json") or not self._era.has_json
            marks = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, *[codecs.BOM_UTF8] * refuses_mark)
            name = path.rpartition("/")[2]
            # Old engines may skip a variable file that they cannot read, and never name it.
            if entry.data.startswith(marks) and (name in said or ".tfvars" in name):
                return f"{name} starts with a byte order mark; save it as plain UTF-8"
        return None

    def _tried_network(self, shell: Shell) -> bool:
        """Calls through the proxy are judged there, one by one, and may share this count."""
        return (self.proxy is None or self._has_direct) and self._box.network_attempts(shell) > 0

    def _as_in_original(self, diagnostic: Diagnostic) -> Diagnostic:
        file, line = diagnostic.file and self._portable(diagnostic.file), diagnostic.line
        if file and line:
            line = self._config.moved_lines.get((joined(self._config.root, file), line), line)
        summary, detail = self._portable(diagnostic.summary), self._portable(diagnostic.detail)
        return replace(diagnostic, summary=summary, detail=detail, file=file, line=line)

    def _portable(self, text: str) -> str:
        """The same text on every runtime and machine."""
        return text.replace(f"{self.folder}/", "").replace(self._box.root, Box.root)

    def _shown(self, arguments: list[str]) -> str:
        hidden = [re.sub(r"(?s)^(-var=[^=]*=).*", r"\1...", argument) for argument in arguments]
        return self._portable(shlex.join([program_name(self._engine.name), *hidden]))
