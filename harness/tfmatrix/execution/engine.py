"""An engine in its box: it runs one step after another, and says how each ended."""

import codecs
import re
import shlex
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from tfmatrix.engine.commands import FAST_GC, Additions, Command, handshake, with_assigned
from tfmatrix.engine.eras import Era
from tfmatrix.engine.output import Output, read_output, read_tests
from tfmatrix.engine.plans import read_applied, read_plan
from tfmatrix.errors import MachineError
from tfmatrix.execution.backends import Backends
from tfmatrix.execution.cell_files import CellFiles
from tfmatrix.execution.classify import Evidence, classify, speaks_of_the_machine
from tfmatrix.execution.providers import CellProviders, shared_environment
from tfmatrix.hcl.file_kinds import is_like_variable_file
from tfmatrix.matrix.constraints import exclusion
from tfmatrix.model.not_run import MachineFailure
from tfmatrix.model.results import CommandLog, Diagnostic, StepResult
from tfmatrix.model.steps import Step, given_text
from tfmatrix.model.toolchain import Build, program_name
from tfmatrix.model.tree import Entry
from tfmatrix.runtime.base import Box
from tfmatrix.runtime.shell import TimedOut, command_line

_PLAN_FILE = "tfmatrix.tfplan"
_STDIN_FILE = "stdin"
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class _Ran:
    result: StepResult
    stdout: str


class Engine(ExitStack):
    """Runs steps in one box. State, workspaces and files carry over from each to the next."""

    def __init__(
        self, box: Box, providers: CellProviders, platform: str, *, fast_gc: bool, isolated: bool
    ) -> None:
        super().__init__()
        self.files = CellFiles(box, platform)
        self.providers = self.enter_context(providers)
        self._box = box
        self._backends = Backends(self._run_as_it_is, self.files, isolated=isolated)
        self._tuning = FAST_GC if fast_gc else {}
        self._env: dict[str, str] = {}
        self._last: Step | None = None
        self._installed: tuple[Build, ...] | None = None  # the providers at the last `init`

    def run(self, step: Step) -> StepResult:
        """Run a step by `_run_as_it_is`. An `init` whose backend has to be replaced goes there twice."""
        return self._backends.run(step)

    def _run_as_it_is(self, step: Step) -> StepResult:
        started, command = time.monotonic(), Command.parse(step.command)
        self._prepare(step)
        self._box.may_wait = command.traits.changes
        ran = self._execute(step, command, self._additions(step), step.stdin)
        result = ran.result
        if command.name == "init":
            self._installed = step.target.toolchain.providers
        if result.outcome != "timeout" and not isinstance(result.not_run, MachineFailure):
            result = self._with_reads(step, command, ran)
        if result.outcome != "timeout" and (missed := self.files.missed(result.errors)):
            result = replace(result, not_run=missed, outputs=None, actions=None, values=None)
        return replace(result, seconds=round(time.monotonic() - started, 3))

    def clear(self) -> None:
        """Start again from an empty box."""
        self.files.clear()
        self._last = self._installed = None

    def speaks(self, provider: Build, protocol: int) -> bool:
        """Whether a provider speaks a plugin protocol: offered only that, it names it in its first line."""
        start = command_line(
            [self._box.program(provider)], self.files.folder, self._env | handshake(protocol)
        )
        line = self._box.shell.output(f"{{ {start} 2>/dev/null & }} | head -n 1")
        return line.split(b"|")[1:2] == [str(protocol).encode()]

    def _prepare(self, step: Step) -> None:
        last, self._last = self._last, step
        same_providers = last and last.target is step.target and last.inputs.env == step.inputs.env
        if not same_providers:
            self.providers.choose(step)
        if not (last and same_providers and last.inputs == step.inputs):
            self.files.lay_out(step, self.providers.direct)
        if not same_providers:
            own = {"HOME": f"{self._box.root}/{self.files.layout.home}", "TMPDIR": self._box.tmp}
            self._env = own | self._tuning | shared_environment(step)
            self._env |= self.providers.start(step, self.files.folder, self._env)

    def _additions(self, step: Step) -> Additions:
        root, layout = self._box.root, self.files.layout
        return Additions(
            plugin_dir=f"{root}/{layout.plugins}",
            variables=layout.variable_arguments(root),
            json=not step.reads.stdout,
            plan_file=f"{root}/{_PLAN_FILE}" if step.reads.show else None,
            refresh=step.inputs.state is None or self.providers.all_proxied,
            upgrade=self._installed not in (None, step.target.toolchain.providers),
            ephemeral="ephemeral" in step.target.config.words,
        )

    def _execute(self, step: Step, command: Command, added: Additions, stdin: str | None = None) -> _Ran:
        engine = step.target.toolchain.engine
        arguments, remark, stdout = command.line(Era.of(engine), added), None, ""
        line = command_line([self._box.program(engine), *arguments], self.files.folder, self._env)
        if stdin is not None:
            self._box.add({_STDIN_FILE: Entry(f"{stdin.removesuffix(chr(10))}\n".encode())})
            # `console` takes anything but a pipe for a terminal.
            line = f"cat {shlex.quote(f'{self._box.root}/{_STDIN_FILE}')} | {line}"
        self.providers.begin_command()
        try:
            done = self._box.shell.run(line, step.inputs.timeout, hopeless=self.providers.is_hopeless)
        except TimedOut:
            output = Output(None)
            remark = f"{command.name} did not finish within {step.inputs.timeout:g} s"
        else:
            stdout = done.stdout.decode(errors="replace")
            output = read_output(Era.of(engine), done.status, stdout, done.stderr.decode(errors="replace"))
        evidence = self._evidence(step, command, output, stdout)
        ending = classify(evidence)
        diagnostics = tuple(map(self._portable_diagnostic, ending.diagnostics))
        if ending.outcome == "fail":
            remark = _encoding_hint(step, diagnostics)
        result = StepResult(
            name=step.name,
            command=self._shown(step.command),
            outcome=ending.outcome,
            status=output.status,
            tests=None if evidence.tests is None else dict(evidence.tests),
            diagnostics=diagnostics,
            commands=(CommandLog(self._shown((program_name(engine.name), *arguments)), output.status),),
            role=step.role,
            not_run=ending.not_run,
            remark=remark,
            trace=ending.trace,
            retry_alone=ending.retry_alone,
        )
        return _Ran(result, stdout.replace(self._box.root, Box.root))

    def _evidence(self, step: Step, command: Command, output: Output, stdout: str) -> Evidence:
        """All that is known of a command.

        The box and the proxy are asked only about one that did not pass.
        """
        failure, is_main = self.providers.failure, step.role == "main"
        evidence = Evidence(
            command,
            output,
            tests=read_tests(stdout) if command.traits.shows == "tests" else None,
            machine=MachineFailure.of(failure) if failure else None,
            set_up=None if is_main else f"`{step.role}` could not be applied on {step.target.toolchain}",
        )
        if output.status == 0 or failure:
            return evidence
        shell = self._box.new_shell() if output.status is None else self._box.shell
        if self._box.was_starved(shell):
            starved = "a process was killed for memory, or could not be started"
            return replace(evidence, machine=MachineFailure(starved, retry_alone=True))
        if output.status is None:
            return replace(evidence, cloud=self.providers.cloud_needed(step, command, output))
        if speaks_of_the_machine(output.errors) and self._box.is_full(shell):
            full = "the machine failed: no space left on device"
            return replace(evidence, machine=MachineFailure(full, retry_alone=True))
        return replace(
            evidence,
            provider_crash=self.providers.crash(),
            all_proxied=self.providers.all_proxied,
            cloud=self.providers.cloud_needed(step, command, output),
            excluded_by=exclusion(step.target) if is_main else None,
            is_own_text=lambda phrase: _holds_text(step, phrase),
        )

    def _with_reads(self, step: Step, command: Command, ran: _Ran) -> StepResult:
        result, reads = ran.result, step.reads
        if reads.stdout:
            result = replace(result, stdout=_COLOUR.sub("", ran.stdout))
        if reads.files or reads.changed_files:
            changed = self.files.changed() if reads.changed_files else {}
            result = replace(result, files=changed | self.files.read(reads.files))
        planned = result.outcome == "pass" or (result.outcome == "fail" and result.status == 2)
        if not (reads.show and planned and Era.of(step.target.toolchain.engine).has_json):
            return result
        added, is_plan = self._additions(step), command.traits.shows == "plan"
        plan_file = command.flag("out") or added.plan_file
        state_file = command.flag("state-out") or command.flag("state")
        file = plan_file if is_plan else state_file
        shown = self._execute(step, Command("show", ("-json", *filter(None, [file]))), added)
        commands = result.commands + shown.result.commands
        if shown.result.outcome != "pass" or shown.result.not_run:
            diagnostics = result.diagnostics + shown.result.diagnostics
            return replace(shown.result, commands=commands, diagnostics=diagnostics, failed_in=reads.show)
        try:
            plan = read_plan(shown.stdout) if is_plan else read_applied(ran.stdout, shown.stdout)
        except (ValueError, KeyError, AttributeError) as error:
            raise MachineError(f"the plan could not be read ({error!r})") from error
        return replace(
            result, commands=commands, outputs=plan.outputs, actions=plan.actions, values=plan.values
        )

    def _portable_diagnostic(self, diagnostic: Diagnostic) -> Diagnostic:
        file = diagnostic.file and self._portable(diagnostic.file)
        summary, detail = self._portable(diagnostic.summary), self._portable(diagnostic.detail)
        return replace(diagnostic, summary=summary, detail=detail, file=file)

    def _portable(self, text: str) -> str:
        """The same text on every runtime and machine."""
        return text.replace(f"{self.files.folder}/", "").replace(self._box.root, Box.root)

    def _shown(self, words: tuple[str, ...]) -> str:
        """A command line without the values that it assigns."""
        return self._portable(shlex.join(with_assigned(words, lambda *_: "...")))


def _encoding_hint(step: Step, diagnostics: Sequence[Diagnostic]) -> str | None:
    """Names a byte order mark as the cause of a failure, which the engine's own complaint does not."""
    said = " ".join(f"{d.file} {d.message}" for d in diagnostics if d.severity == "error")
    takes_utf8_mark = Era.of(step.target.toolchain.engine).has_json
    for path, entry in step.target.config.tree.items():
        marks: tuple[bytes, ...] = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        if path.endswith(".json") or not takes_utf8_mark:
            marks += (codecs.BOM_UTF8,)
        name = path.rpartition("/")[2]
        # Old engines may skip a variable file that they cannot read, and never name it.
        if entry.data.startswith(marks) and (name in said or is_like_variable_file(name)):
            return f"{name} starts with a byte order mark; save it as plain UTF-8"
    return None


def _holds_text(step: Step, phrase: str) -> bool:
    """Whether the step's configuration or inputs hold a phrase, in any letter case."""
    files = (entry.data for entry in step.target.config.tree.values())
    return any(
        phrase.lower().encode() in data.lower()
        for data in (given_text(step).encode(errors="replace"), *files)
    )
