"""What a finished command said: its diagnostics, its panic and its tests. Nothing is judged here."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from tfmatrix.engine.diagnostics import events, parse_diagnostics
from tfmatrix.engine.eras import Era
from tfmatrix.engine.phrases import QUOTES_CONFIGURATION
from tfmatrix.model.results import Diagnostic, HasDiagnostics, TestStatus, distinct

_TRACE = re.compile(r"(?m)(?:^|: )goroutine [0-9]+ [^\n]*\[[a-z]")
_PANIC = re.compile(r"(?m)(?:^|plugin\S*: )(?:panic|fatal error): (.+)")
_UNLABELLED_PANIC = re.compile(r"CRASH !+\n\n(.+)\ngoroutine ")
_CRASH_REPORT = re.compile(
    r"(?m)^(?:!{10,} |Stack trace from|(?:.*plugin\S*: )?(?:panic:|fatal error:|goroutine [0-9]))"
)
# With exit status 1, only these banners tell a real panic from a message that quotes one.
_CRASH_BANNER = re.compile(
    r"(?m)^(?:!{10,} \w+ CRASH !{10,}|Stack trace from the \S+ plugin:)|plugin\S*: panic: "
)
_TRACE_LINES = 40
_STATUSES: dict[str, TestStatus] = {"pass": "pass", "fail": "fail", "error": "fail"}
_TEXT = re.compile(r'(?m)^(?:(\S+)\.\.\. \w[\w ]*|  run "([^"]+)"\.\.\. (\w+))$')


@dataclass(frozen=True)
class Output(HasDiagnostics):
    """One command's output, parsed."""

    status: int | None  # None: it was stopped for taking too long
    diagnostics: tuple[Diagnostic, ...] = ()
    panic: str | None = None  # the value of a panic that ended a process
    trace: str = ""  # of that panic, or of one that a function recovered from


def read_output(era: Era, status: int, stdout: str, stderr: str) -> Output:
    if status == 0:
        # Some releases print an error and go on; the next step then meets it.
        said = [*parse_diagnostics(era, stdout, ""), *parse_diagnostics(era, "", stderr)]
        return Output(0, tuple(distinct(d for d in said if d.severity == "warning")))
    panic = panic_value(stderr) if status != 1 or _CRASH_BANNER.search(stderr) else None
    raw = parse_diagnostics(era, stdout, _before_trace(stderr) if panic else stderr)
    traced = [d for d in raw if _TRACE.search(f"{d.summary}\n{d.detail}") and not quotes_configuration(d)]
    diagnostics = [
        replace(d, summary=_before_trace(d.summary), detail=_before_trace(d.detail)) if d in traced else d
        for d in raw
    ]
    if panic:
        diagnostics.append(Diagnostic("error", f"panic: {panic}"))
    if not any(d.severity == "error" for d in diagnostics) and stderr.strip():
        summary, _, detail = stderr.strip().partition("\n\n")
        diagnostics.append(Diagnostic("error", summary, detail))
    traces = [stderr] if panic else [d.detail or d.summary for d in traced]
    return Output(status, tuple(distinct(diagnostics)), panic, _from_trace("\n".join(traces)))


def quotes_configuration(diagnostic: Diagnostic) -> bool:
    """Whether its detail is text of the configuration's own, such as an `error_message`."""
    return bool(QUOTES_CONFIGURATION.match(diagnostic.summary)) or (
        diagnostic.summary == "Error in function call" and "panic in function impl" not in diagnostic.message
    )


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


def read_tests(stdout: str) -> dict[str, TestStatus]:
    """By the run's name, or by FILE:NAME where two files have a run of one name."""
    ended: dict[tuple[str, str], str] = {}
    for record in events(stdout, "test_abstract", "test_run"):
        listed = record.get("test_abstract") or {}
        ended |= {(file, name): "skip" for file, names in listed.items() for name in names or ()}
        if (run := record.get("test_run")) and run.get("status"):
            ended[run["path"], run["run"]] = run["status"]
    file = ""
    for heading, name, status in _TEXT.findall(stdout):
        file = heading or file
        ended |= {(file, name): status} if name else {}
    counts = Counter(name for _, name in ended)
    return {
        name if counts[name] == 1 else f"{file}:{name}": _STATUSES.get(status, "skip")
        for (file, name), status in ended.items()
    }
