"""One word for each way in which a cell can end: what history counts and reports draw."""

from typing import Literal

from tfmatrix.model.results import Result
from tfmatrix.text import ending

Status = Literal[
    "regressed", "fixed", "changed",
    "pass", "known", "refused", "unsupported", "neutral", "works", "fails",
    "error", "blocked", "unavailable", "not-run",
    "skipped", "optional",
]  # fmt: skip

SURPRISES: tuple[Status, ...] = ("regressed", "fixed", "changed")
EXPECTED: tuple[Status, ...] = ("pass", "known", "refused", "unsupported", "neutral")
UNJUDGED: tuple[Status, ...] = ("works", "fails")
INCOMPLETE: tuple[Status, ...] = ("error", "blocked", "unavailable", "not-run")
EXCUSED: tuple[Status, ...] = ("skipped", "optional")

WORDS: dict[Status, str] = {
    "regressed": "regressed",
    "fixed": "fixed",
    "changed": "changed",
    "pass": "passes",
    "known": "known bug",
    "refused": "rightly refused",
    "unsupported": "not in this release yet",
    "neutral": "passes; may be the bug",
    "works": "passes (no rule)",
    "fails": "fails (no rule)",
    "error": "machine error",
    "blocked": "blocked",
    "unavailable": "unavailable",
    "not-run": "not run",
    "skipped": "skipped",
    "optional": "unavailable (optional)",
}


def status_of(result: Result) -> Status:
    match result.outcome, result.verdict:
        case "unavailable", _ if result.optional:
            return "optional"
        case "skipped" | "unavailable" | "blocked" | "error" as outcome, _:
            return outcome
        case _, "regressed" | "fixed" | "changed" as verdict:
            return verdict
        case _, "expected":
            return _expected_status(result)
    return "works" if result.outcome == "pass" else "fails"


def _expected_status(result: Result) -> Status:
    if result.unsupported:
        return "unsupported"
    if result.outcome != "pass":
        return "refused" if result.bug is False else "known"
    return "neutral" if result.bug is None else "known" if result.bug else "pass"


def behaviour_of(result: Result) -> str | None:
    """What the engine did, coarsely enough that a reworded or reordered message is no change."""
    if not result.ran:
        return None
    return ending(result.outcome, result.step)
