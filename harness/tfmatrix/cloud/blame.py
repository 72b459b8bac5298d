"""Whether a step failed for want of a cloud. It did only if that explains every one of its errors."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfmatrix.data import cloud_facts, is_offline
from tfmatrix.engine.phrases import (
    AFTER_PROVIDER_FAILED,
    FAILED_CONDITION,
    NO_CONNECTION,
    NO_HANDSHAKE,
    WANTS_CREDENTIALS,
    WRONG_SETTING,
)
from tfmatrix.model.not_run import NeedsCloud
from tfmatrix.model.results import Diagnostic
from tfmatrix.text import some

if TYPE_CHECKING:
    from tfmatrix.cloud.refusals import Refused

_DATA_SOURCE = re.compile(r'^data "([\w-]+)"|\bdata\.([\w-]+)\.[\w-]+(?:[.\[][0-9]+\]?)?: ')


@dataclass(frozen=True)
class Witness:
    """What the cell's listener and its kernel saw of one step."""

    refused: Sequence["Refused"]
    unreadable: Collection[str]  # hosts whose TLS or protocol the listener could not serve
    failed_connections: Callable[[], int]
    providers: Sequence[str]  # their types
    unused_replies: Sequence[str] = ()
    all_proxied: bool = False
    all_configured: bool = False  # the proxy saw every provider take its settings
    configures: bool = True  # the command is one that configures providers


def blame(diagnostics: Sequence[Diagnostic], seen: Witness) -> NeedsCloud | None:
    errors = [d for d in diagnostics if d.severity == "error"]
    causes = {error: cause for error in errors if (cause := _cause(error, seen))}
    # Without the proxy, all that ties a silent data source to a refusal is that nothing else quotes that.
    said = "\0".join(diagnostic.message for diagnostic in diagnostics)
    unclaimed = [call for call in seen.refused if call.mark not in said]
    silent = [error for error in errors if error not in causes and _is_from_data_source(error)]
    if not seen.all_proxied and len(silent) <= len(unclaimed):
        causes |= {
            error: NeedsCloud(unanswered(call)) for error, call in zip(silent, unclaimed, strict=False)
        }
    # One failed call may give several errors, all at one place. The proxy marks each of them itself.
    marks = [call.mark for call in seen.refused] if seen.all_proxied else []
    marked = {error for error in causes if any(mark in error.message for mark in marks)}
    places = {(error.file, error.line) for error in causes.keys() - marked if error.line}
    others = (e for e in errors if e not in causes and not AFTER_PROVIDER_FAILED.match(e.message))
    if not causes or any((error.file, error.line) not in places for error in others):
        return None
    needs = sorted(causes.values(), key=lambda need: need.reason)
    first, *more = dict.fromkeys(need.reason for need in needs)
    reason = "; ".join([first, *more[:2]]) + (f"; and {len(more) - 2} more" if more[2:] else "")
    if seen.unused_replies:
        reason += f". No call matched the reply at {some(list(seen.unused_replies), 3)}"
    sources = tuple(sorted({name for need in needs for name in need.data_sources}))
    return NeedsCloud(reason, sources, any(need.signs_in for need in needs))


def unanswered(call: "Refused") -> str:
    lack = "the emulator does not implement" if call.emulator_lacks_it else "nothing answered"
    return f"{lack} {call.label}: add `replies: [{call.advice}]`"


def _cause(error: Diagnostic, seen: Witness) -> NeedsCloud | None:
    # An engine finds a missing setting before it configures the provider.
    rejected = not seen.all_configured or error.summary == "Missing required argument"
    message, in_provider = error.message, rejected and _is_in_provider_block(error)
    if FAILED_CONDITION.match(error.summary):
        return None
    if reason := _failed_call(message, seen):
        names = tuple(filter(None, [_data_source(error)]))
        if names and seen.all_proxied:
            reason += f"{' or' if '`replies' in reason else ': add'} `stubs: {{{names[0]}: {{id: ...}}}}`"
        return NeedsCloud(reason, names, in_provider and not names)
    for provider in seen.providers:
        for pattern, reason in cloud_facts(provider).get("cannot_sign_in", {}).items():
            if re.search(pattern, message):
                return NeedsCloud(reason, signs_in=True)
    if not seen.configures:
        return None
    strangers = [name for name in seen.providers if not (is_offline(name) or cloud_facts(name))]
    named = [name for name in seen.providers if f'provider "{name}"' == error.context] or strangers
    wants = WANTS_CREDENTIALS.search(message) and not WRONG_SETTING.search(message)
    lacking = [name for name in named if name in strangers]
    if in_provider and wants and lacking:
        reason = f"{' or '.join(lacking)} cannot be configured without credentials: add made-up ones to `env`"
        return NeedsCloud(reason, signs_in=True)
    return None


def _failed_call(message: str, seen: Witness) -> str | None:
    if call := next((call for call in seen.refused if call.mark in message), None):
        return unanswered(call)
    if NO_HANDSHAKE.search(message) and (hosts := sorted(h for h in seen.unreadable if h in message)):
        return f"its call to {hosts[0]} trusts only its own authority, or is not HTTP/1.1"
    if failure := NO_CONNECTION.search(message):
        if seen.failed_connections():
            return f"it connects to {failure['place'] or 'a server'}, which is not in the cell"
        if seen.refused and failure[0].startswith("curl"):
            return unanswered(seen.refused[0])
    return None


def _data_source(error: Diagnostic) -> str | None:
    named = _DATA_SOURCE.search(error.context or ("" if error.line else error.message))
    return named and (named[1] or named[2])


def _is_from_data_source(error: Diagnostic) -> bool:
    """Whether a cloud's data source gave it as it was read: it then points at the block's first line."""
    name, at_header = _data_source(error), not error.code or 'data "' in error.code.partition("\n")[0]
    return bool(name and at_header and not is_offline(name.partition("_")[0]))


def _is_in_provider_block(error: Diagnostic) -> bool:
    """A provider that has no block gives errors with no place. So do old engines, but they name the block."""
    if error.line:
        return (error.context or "").startswith("provider ")
    return not re.match(r"(module\.[\w-]+\.)*(data\.)?[a-z0-9]+_\w+\.[\w-]+", error.message)
