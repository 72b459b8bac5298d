"""One word for each way in which a cell can end: what history counts and reports draw."""

from typing import Literal

from tfmatrix.model.results import Result
from tfmatrix.text import ending

Status = Literal[
    "regressed", "fixed", "changed",
    "pass", "known", "works", "fails",
    "error", "blocked", "unavailable", "not-run",
    "skipped", "optional",
]  # fmt: skip

SURPRISES: tuple[Status, ...] = ("regressed", "fixed", "changed")
EXPECTED: tuple[Status, ...] = ("pass", "known")
UNJUDGED: tuple[Status, ...] = ("works", "fails")
INCOMPLETE: tuple[Status, ...] = ("error", "blocked", "unavailable", "not-run")
EXCUSED: tuple[Status, ...] = ("skipped", "optional")

WORDS: dict[Status, str] = {
    "regressed": "regressed",
    "fixed": "fixed",
    "changed": "changed",
    "pass": "passes",
    "known": "known bug",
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
            return "pass" if result.outcome == "pass" else "known"
    return "works" if result.outcome == "pass" else "fails"


def behaviour_of(result: Result) -> str | None:
    """What the engine did, coarsely enough that a reworded or reordered message is no change."""
    if not result.ran:
        return None
    return ending(result.outcome, result.step)
