"""An engine's output as diagnostics: from JSON where there is any, else from each era's text."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from tfmatrix.engine.eras import Era
from tfmatrix.model.results import Diagnostic, distinct

_Severity = Literal["error", "warning"]
_HEADING = re.compile(r"(?m)^(Error|Warning): ?")
_PLACE = re.compile(r"  on (.+?) line ([0-9]{1,9})(?:, in (.+))?:")
_QUOTED_SOURCE = re.compile(r" *([0-9]+): ?(.*)")
_ITEM = re.compile(r"(?m)^[ \t]*\* ")
_COUNT = re.compile(r"[0-9] errors?(?:\(s\))? occurred:")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m|\[(?:reset|bold|red|green|yellow)\]")
_PREAMBLE = re.compile(
    r"(Error: )?((Terraform|OpenTofu) encountered problems during initiali"
    r"|There are some problems with the configuration)"
    r".{0,400}?need to be installed\.",
    re.DOTALL,
)
# What follows a warning on standard output, and is not part of it.
_AFTER_WARNING = re.compile(
    r"\n(?:\n\n\S|\n?\(and \w+ more similar|\n(?:Terraform has been|Success!|No errors found|Refreshing "
    r"Terraform|Initializing |Apply complete|-{20}))"
)
_USAGE = re.compile(r"(?m)^Usage: terraform .*\n(?:(?:[ \t].*|Options:|)(?:\n|\Z))*")
_ONLY_USAGE = "The engine could not read a variable file or an argument, and printed only its usage"
_CAUSED_BY_HARNESS = (
    "Incomplete lock file information",
    "Provider development overrides",
    "Unmanaged providers are in effect",
)


def parse_diagnostics(era: Era, stdout: str, stderr: str) -> list[Diagnostic]:
    records, text = _json_records(stdout)
    found = [diagnostic for record in records for diagnostic in _from_json(record)]
    text, stderr = (_PREAMBLE.sub("", _COLOUR.sub("", part)).replace("\r\n", "\n") for part in (text, stderr))
    if era.has_json:
        found += [*_from_text(text), *_from_text(stderr)]
    else:
        found += [*_legacy_warnings(text), *_legacy_errors(stderr)]
    return distinct(
        d for d in found if not d.summary.startswith(_CAUSED_BY_HARNESS) and not _PREAMBLE.match(d.message)
    )


def _json_records(stdout: str) -> tuple[list[Any], str]:
    """`validate` prints one document; the other commands print one a line. What is left is text."""
    if stdout.startswith("{\n") and isinstance(document := _decoded(stdout), dict):
        listed = document.get("diagnostics")
        return [{"diagnostic": item} for item in (listed if isinstance(listed, list) else [])], ""
    records, text = [], []
    for line in stdout.split("\n"):
        if not line.startswith('{"@level"'):
            text.append(line)
        elif not line.startswith('{"@level":"info"') and isinstance(record := _decoded(line), dict):
            records.append(record)
    return records, "\n".join(text)


def events(stdout: str, *kinds: str) -> Iterator[dict[str, Any]]:
    """The records of these types in a command's JSON stream."""
    for line in stdout.split("\n"):
        wanted = line.startswith('{"@level"') and any(f'"type":"{kind}"' in line for kind in kinds)
        if wanted and isinstance(record := _decoded(line), dict) and record.get("type") in kinds:
            yield record


def _decoded(text: str) -> Any:
    try:
        return json.JSONDecoder().raw_decode(text)[0]
    except (ValueError, RecursionError):
        return None


def _from_json(record: dict[str, Any]) -> Iterator[Diagnostic]:
    match record:
        case {"diagnostic": {"severity": "error" | "warning" as severity, "summary": str(summary)} as item}:
            diagnostic = Diagnostic(severity, summary.strip(), str(item.get("detail") or "").strip())
            match item:
                case {"range": {"filename": str(file), "start": {"line": int(line)}}}:
                    diagnostic = replace(diagnostic, file=file, line=line)
            match item:
                case {"snippet": {"code": str(code), "context": str() | None as context}}:
                    diagnostic = replace(diagnostic, context=context, code=code.rstrip() or None)
            yield diagnostic
        case {"@level": "error", "@message": str(message)} if "hook" not in record:
            yield Diagnostic("error", _COLOUR.sub("", message).strip().removeprefix("Error: "))


def _headed(text: str) -> Iterator[tuple[_Severity, str]]:
    parts = _HEADING.split(text)
    for heading, body in zip(parts[1::2], parts[2::2], strict=True):
        if heading == "Warning":
            yield "warning", _AFTER_WARNING.split(body)[0].strip()
        else:
            yield "error", body.strip()


def _from_text(text: str) -> Iterator[Diagnostic]:
    """From 0.12: a summary, then the place with its quoted source, then the detail."""
    for severity, body in _headed(text):
        summary, _, rest = body.partition("\n\n")
        diagnostic = Diagnostic(severity, summary.strip())
        first, _, after = rest.lstrip("\n").partition("\n\n")
        lines = [line for line in first.split("\n") if not line.startswith("  with ")]
        if lines and (place := _PLACE.fullmatch(lines[0])):
            quoted = [match[2] for match in map(_QUOTED_SOURCE.fullmatch, lines[1:]) if match]
            code = "\n".join(quoted).rstrip() or None
            diagnostic = replace(diagnostic, file=place[1], line=int(place[2]), context=place[3], code=code)
            rest = after
        yield replace(diagnostic, detail=rest.strip())


def _legacy_warnings(stdout: str) -> Iterator[Diagnostic]:
    listed = re.search(r"(?m)^Warnings:\n\n((?:  \* .*\n?)+)", stdout)
    yield from (Diagnostic("warning", item) for item in _items(listed[1] if listed else ""))
    yield from (Diagnostic(severity, body) for severity, body in _headed(stdout) if severity == "warning")


def _legacy_errors(stderr: str) -> Iterator[Diagnostic]:
    """Before 0.12: free text, `Error:` paragraphs, or counted lists of `* ` items, which may nest."""
    if _USAGE.search(stderr):
        stderr = _USAGE.sub("", stderr).strip() or _ONLY_USAGE
    bodies = [_HEADING.split(stderr)[0], *(body for level, body in _headed(stderr) if level == "error")]
    for body in filter(str.strip, bodies):
        if _COUNT.search(body) or body.lstrip().startswith("Errors:"):
            yield from (Diagnostic("error", item) for item in _items(body) or [body.strip()])
        else:
            summary, _, detail = body.strip().partition("\n\n")
            yield Diagnostic("error", summary, detail.strip())


def _items(text: str) -> list[str]:
    """An item that only counts the ones below it is left out."""
    items = [item.strip() for item in _ITEM.split(text)[1:]]
    return [item for item in items if item and not item.endswith("occurred:")]
