"""Tells a fault in a `backend` or `cloud` block from its need of a network or of more settings."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tfmatrix.model.results import Diagnostic
from tfmatrix.model.steps import Step

# No answer will come, so nothing need be asked twice.
_IMPATIENT = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1", "TF_HTTP_RETRY_MAX": "0"}
_FAULT = re.compile(
    r"(?i)^(?:Unsupported (?:argument|block type|backend type)|Invalid backend type|Variables not allowed)"
    r"|invalid or unknown key|unknown backend|conflicts with|cannot contain interpolations|expected \S+ to be"
    r"|only one of|mutually exclusive"
)
_NEED = re.compile(
    r"(?i)missing|required|not (?:been )?set|must be (?:set|provided|specified)|be empty|credential"
    r"|token|profile|discover|dial|connect|request|no such file|could not find"
)
_BACKEND_FLAGS = ("backend-config", "migrate-state", "force-copy")


def impatient(step: Step) -> Step:
    return replace(step, inputs=replace(step.inputs, env=_IMPATIENT | dict(step.inputs.env)))


def is_fault(error: Diagnostic) -> bool:
    """The engine gives a place to what it finds wrong in a file, and seldom to what it finds outside."""
    return bool(_FAULT.search(error.message) or (error.file and not _NEED.search(error.message)))


def without_backend_flags(words: tuple[str, ...]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        if word.lstrip("-") == "backend-config":
            next(rest, None)
        elif not word.lstrip("-").startswith(_BACKEND_FLAGS):
            yield word
