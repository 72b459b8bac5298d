"""What a failed command means: the configuration's fault, a crash, or the machine's."""

import re
import signal
from dataclasses import replace

from tfmatrix.engine.diagnostics import distinct, parse_diagnostics
from tfmatrix.engine.eras import Era
from tfmatrix.model.results import Diagnostic, Observation

_TRACE = re.compile(r"(?m)(?:^|: )goroutine [0-9]+ [^\n]*\[[a-z]")
_PANIC = re.compile(r"(?m)(?:^|plugin\S*: )(?:panic|fatal error): (.+)")
_UNLABELLED_PANIC = re.compile(r"CRASH !+\n\n(.+)\ngoroutine ")
_CRASH_REPORT = re.compile(
    r"(?m)^(?:!{10,} |Stack trace from|(?:.*plugin\S*: )?(?:panic:|fatal error:|goroutine [0-9]))"
)
_TRACE_LINES = 40
# Releases differ in the letter case of one and the same message.
_PROVIDER_DIED = re.compile(
    r"(?i)Plugin did not respond|request was cancelled|transport is closing|connection is shut down"
    r"|code = Unavailable desc"
)
_MACHINE = re.compile(
    r"(?i)no space left on device|disk quota exceeded|file too large|too many open files|input/output error"
    r"|cannot allocate memory|(?:runtime|fatal error): out of memory|resource temporarily unavailable"
    r"|failed to create new OS thread|pthread_create failed|can't fork|cannot fork|text file busy"
    r"|exec format error|timeout while waiting for plugin to start|Couldn't (?:start|setup)"
)
_PROVIDER_DID_NOT_START = re.compile(
    r"(?i)Unrecognized remote plugin message|plugin exited before we could connect"
    r"|failed to instantiate provider.*(?:fork/exec|unavailable provider|unknown provider)"
)
_NOT_SUPPLIED = re.compile(
    r"(?i)Missing required providers|Failed to query available provider packages|Failed to install provider"
    r"|Failed to download module|Error downloading modules|Error accessing remote module registry"
    r"|Failed to resolve provider packages"
)
_INCOMPATIBLE = re.compile(r"(?i)Incompatible API version with plugin[^\]]*\]?")
_NOT_BUILT_IN = re.compile(r": provider (\S+) couldn't be found")
_MISSING_INPUT = re.compile(r"(?i)No value for required variable|Required variable not set")
_NETWORK_WORDS = re.compile(r"(?i)proxyconnect|dial tcp|Forbidden|no such host|unreachable|request send")


def read_command(era: Era, status: int, stdout: str, stderr: str) -> Observation:
    """The outcome of one finished command. The caller adds the step."""
    if status == 0:
        # Some releases print an error and go on; the next step then meets it.
        warnings = [d for d in parse_diagnostics(era, stdout, "") if d.severity == "warning"]
        warnings += [d for d in parse_diagnostics(era, "", stderr) if d.severity == "warning"]
        return Observation("pass", diagnostics=tuple(distinct(warnings)))
    panic = panic_value(stderr)
    raw = parse_diagnostics(era, stdout, _before_trace(stderr) if panic else stderr)
    diagnostics = [replace(d, summary=_before_trace(d.summary), detail=_before_trace(d.detail)) for d in raw]
    recovered = diagnostics != raw
    if panic:
        diagnostics.append(Diagnostic("error", f"panic: {panic}"))
    if not any(d.severity == "error" for d in diagnostics) and stderr.strip():
        summary, _, detail = stderr.strip().partition("\n\n")
        diagnostics.append(Diagnostic("error", summary, detail))
    failed = Observation("fail", diagnostics=tuple(distinct(diagnostics)))
    errors = failed.messages("error")
    text = "\n".join(errors)

    if trouble := _MACHINE.search(text) or (panic and _MACHINE.search(stderr)):
        return replace(failed, outcome="error", reason=f"the machine failed: {trouble[0]}", doubtful=True)
    if panic or recovered:
        traces = [stderr] if panic else [d.detail or d.summary for d in raw]
        return replace(failed, outcome="crash", trace=_from_trace("\n".join(traces)))
    if status > 128:
        name = signal.strsignal(status - 128) if status - 128 < signal.NSIG else None
        return replace(failed, outcome="error", reason=f"the engine was stopped: {name}", doubtful=True)
    if status != 1 or not errors:
        said = f": {errors[0]}" if errors else " and said nothing"
        return replace(failed, outcome="error", reason=f"the engine exited with status {status}{said}")
    if incompatible := _INCOMPATIBLE.search(text):
        return replace(failed, outcome="skipped", reason=incompatible[0])
    if absent := _NOT_BUILT_IN.search(text):
        return replace(failed, outcome="skipped", reason=f"this engine has no built-in provider {absent[1]}")
    if _PROVIDER_DID_NOT_START.search(text):
        return replace(failed, outcome="error", reason="a provider could not start", doubtful=True)
    if _PROVIDER_DIED.search(text):
        return replace(failed, outcome="crash", doubtful=True)
    if all(map(_MISSING_INPUT.match, errors)):
        names = ", ".join(re.findall(r'(?:input variable "|not set: )([\w-]+)', text))
        return replace(failed, outcome="blocked", reason=f"it needs a value for the variable {names}")
    return failed


def panic_value(stderr: str) -> str | None:
    """The value of a panic that ended a process, unlike one that a function recovered from."""
    match = _TRACE.search(stderr) and (_UNLABELLED_PANIC.search(stderr) or _PANIC.search(stderr))
    return match[1].removeprefix("panic: ").strip() if match else None


def _before_trace(text: str) -> str:
    """Traces differ from run to run, so they stay out of diagnostics."""
    start = _TRACE.search(text) and _CRASH_REPORT.search(text)
    return text[: start.start()].rstrip() if start else text


def _from_trace(text: str) -> str:
    start = _TRACE.search(text)
    return "\n".join(text[start.start() :].splitlines()[:_TRACE_LINES]) if start else ""


def lacks_download(seen: Observation) -> bool:
    """The engine looked for a provider or a module that the harness did not bring."""
    return any(map(_NOT_SUPPLIED.match, seen.messages("error")))


def is_about_provider_settings(seen: Observation) -> bool:
    """At plan, this is how a provider says that it lacks credentials."""
    return all(
        (d.context or "").startswith("provider ") or (not d.line and "provider" in d.message.lower())
        for d in seen.diagnostics
        if d.severity == "error"
    )


def may_be_cloud_call(seen: Observation) -> bool:
    """Whether some error could come from a provider's call rather than from an expression."""
    return any(
        not d.file
        or (d.context or "").startswith(("data ", "provider ", "ephemeral ", "import"))
        or _NETWORK_WORDS.search(d.message)
        for d in seen.diagnostics
        if d.severity == "error"
    )
