"""A short text that matches a regular expression."""

import re
import string
import warnings
from random import Random
from typing import Any

from rstr.xeger import Xeger

_POSIX = {"alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "digit": "0-9", "lower": "a-z", "upper": "A-Z"}
_PLAINEST_FIRST = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + string.punctuation + " "
_USUAL_REPEATS = 3
_MOST_CHOICES = 4096


class _Plainest(Random):
    """Takes the plainest character, the first branch, and a few repeats."""

    budget = _MOST_CHOICES

    def choice(self, among: Any) -> Any:
        return next((character for character in _PLAINEST_FIRST if character in among), among[0])

    def randint(self, least: int, most: int) -> int:
        times = least if most == 1 else max(least, min(most, _USUAL_REPEATS))
        self.budget -= times
        if self.budget < 0:
            raise OverflowError
        return times


def sample(pattern: str) -> str | None:
    """A text that matches; None for a pattern that Python does not read as Go does."""
    pattern = re.sub(r"\[:(\w+):\]", lambda match: _POSIX.get(match[1], "a"), pattern).replace(r"\z", "$")
    try:
        with warnings.catch_warnings(action="ignore"):
            return Xeger(_Plainest(), star_plus_limit=_MOST_CHOICES).xeger(pattern)
    except (re.error, OverflowError, RecursionError, LookupError):
        return None
