"""A short text that matches a regular expression."""

import re
import string
import warnings
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_POSIX = {"alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "digit": "0-9", "lower": "a-z", "upper": "A-Z"}
_CATEGORIES = {"DIGIT": string.digits, "WORD": string.ascii_letters + string.digits + "_", "SPACE": " "}
_ALPHABET = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + string.punctuation + " "
_USUAL_REPEATS = 3
_LONGEST = 4096


def sample(pattern: str) -> str | None:
    """None for a pattern that Python does not read as Go does."""
    pattern = re.sub(r"\[:(\w+):\]", lambda match: _POSIX.get(match[1], "a"), pattern).replace(r"\z", "$")
    try:
        with warnings.catch_warnings(action="ignore"):
            return _text(_parser.parse(pattern))
    except (re.error, OverflowError, RecursionError):
        return None


def _text(parts: Any) -> str:
    return "".join(_part(str(kind), argument) for kind, argument in parts)


def _part(kind: str, argument: Any) -> str:
    match kind:
        case "LITERAL":
            return chr(argument)
        case "ANY" | "NOT_LITERAL":
            return "b" if argument == ord("a") else "a"
        case "IN":
            negated = str(argument[0][0]) == "NEGATE"
            return next((c for c in _ALPHABET if any(_holds(k, a, c) for k, a in argument) != negated), "")
        case "BRANCH":
            return _text(argument[1][0])
        case "SUBPATTERN":
            return _text(argument[-1])
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, inner = argument
            text, times = _text(inner), least if most == 1 else max(least, min(most, _USUAL_REPEATS))
            if len(text) * times > _LONGEST:
                raise OverflowError
            return text * times
    return ""


def _holds(kind: Any, argument: Any, character: str) -> bool:
    match str(kind):
        case "LITERAL":
            return bool(ord(character) == argument)
        case "RANGE":
            return bool(argument[0] <= ord(character) <= argument[1])
        case "CATEGORY":
            name = str(argument)
            return (character in _CATEGORIES[name.rpartition("_")[2]]) != ("_NOT_" in name)
    return False
