"""The two ways in which work stops: the user must act, or the machine failed."""

from collections.abc import Iterable
from difflib import get_close_matches


class Fatal(Exception):
    """Ends the command with a message and a next step. The CLI and the plugin each catch it once."""

    def __init__(self, problem: str, next_step: str = "", *, status: int = 2) -> None:
        super().__init__(f"{problem}\n{next_step}".strip())
        self.status = status


class MachineError(Exception):
    """Trouble that says nothing about the configuration. A cell that meets it is an `error`."""


class Exhausted(MachineError):
    """The cell passed a limit, or its shell was killed. Alone on the machine, it might not."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The next step after a misspelt name."""
    choices = sorted(known)
    if close := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Use one of: {', '.join(choices)}." if choices else ""
