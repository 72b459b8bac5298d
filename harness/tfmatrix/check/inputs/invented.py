"""Values made from a variable's type, its name and its validation blocks."""

import json
import re
import string
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

from rstr.xeger import Xeger

from tfmatrix.check.inputs.variables import Variable
from tfmatrix.hcl.constants import UNREAD
from tfmatrix.model.made_up import PLAIN, ValueMaker, length_for, text_for
from tfmatrix.model.values import type_of_part

_STRING = r'"(?:[^"\\]|\\.)*"'
_SUBJECT = r'(?P<subject>[\w.()\[\]"*-]+)'
_ONE_OF = re.compile(
    rf"(?<!!)contains\(\s*(?:toset\()?\[\s*(?P<value>{_STRING}|\d+)[^\]]*\]\)?\s*,\s*{_SUBJECT}"
)
_EQUALS = re.compile(rf'{_SUBJECT}\s*==\s*(?P<value>"[^"\\]+")')
_MATCHES = re.compile(rf"(?<!!can\()regex(?:all)?\(\s*(?P<value>{_STRING})\s*,\s*{_SUBJECT}")
_STARTS = re.compile(rf"(?<!!)startswith\(\s*{_SUBJECT}\s*,\s*(?P<value>{_STRING})")
_AT_LEAST = re.compile(rf"{_SUBJECT}\s*(?P<operator>>=?|==)\s*(?P<value>\d{{1,6}})\b")
_MOST_MEMBERS = 20
_POSIX = {"alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "digit": "0-9", "lower": "a-z", "upper": "A-Z"}
_PLAINEST_FIRST = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + string.punctuation + " "
_USUAL_REPEATS = 3
_MOST_CHOICES = 4096


@dataclass(frozen=True)
class Inventor(ValueMaker):
    """Makes values for one variable."""

    variable: Variable

    def values(self) -> Iterator[Any]:
        """Values to try, the likeliest first. A variable of any type gets each usual shape."""
        variable = self.variable
        kinds = [variable.kind]
        if variable.kind == "dynamic":
            kinds = ["string", ["list", "string"], ["map", "string"], ["map", ["object", {}]]]
            if variable.keys or variable.default == {}:
                kinds = kinds[2:] if variable.keys else kinds[:1:-1]
            elif variable.default == [] or re.search(r"[^su]s$", variable.name):
                kinds = [*kinds[1:], "string"]
        return (self._whole(kind) for kind in kinds)

    def member(self, position: int) -> Any:
        """One more member for a list that is too short."""
        kind = self.variable.kind
        return self.value(self.variable.name, kind[1] if kind[0] in ("list", "set") else "string", position)

    def completed(self, value: Any, kind: Any, name: str, member: int = 0) -> Any:
        """A value from the repository, with something made up for each part that could not be read."""
        if value is UNREAD:
            return self.value(name, kind, member)
        if isinstance(value, list):
            return [self.completed(item, type_of_part(kind, at), name, at) for at, item in enumerate(value)]
        if isinstance(value, dict):
            return {key: self.completed(item, type_of_part(kind, key), key) for key, item in value.items()}
        return value

    def truth(self) -> bool:
        return True

    def number(self, name: str) -> Any:
        least = self._least(name, of_length=False)
        return self._said(name, _ONE_OF) or least or (443 if name.endswith("port") else 1)

    def length(self, name: str) -> int:
        return min(self._least(name, of_length=True) or length_for(name), _MOST_MEMBERS)

    def map(self, name: str, element: Any) -> Any:
        return {PLAIN: self.value(name, element)}

    def of_any_type(self, name: str, member: int) -> Any:
        return self.text(name, member)

    def _whole(self, kind: Any) -> Any:
        """A value for the variable itself. A map gets the keys that the module looks up in it."""
        if kind[0] == "map" and self.variable.keys:
            return {key: self.value(key, kind[1]) for key in self.variable.keys}
        return self.value(self.variable.name, kind)

    def text(self, name: str, member: int) -> Any:
        if (allowed := self._said(name, _ONE_OF) or self._said(name, _EQUALS)) is not None:
            return allowed
        text = text_for(name, self.clouds, member)
        if pattern := self._said(name, _MATCHES):
            with suppress(re.error, FutureWarning):
                if "[[" not in pattern and re.search(pattern, text):
                    return text
            return sample(pattern) or text
        if (start := self._said(name, _STARTS)) and not text.startswith(start):
            text = start + PLAIN
        return text.ljust(min(self._least(name, of_length=True), 256), "x")

    def _said(self, name: str, rule: re.Pattern[str]) -> Any:
        for match in self._about(name, rule):
            with suppress(ValueError):
                return json.loads(match["value"])
        return None

    def _least(self, name: str, *, of_length: bool) -> int:
        bounds = (m for m in self._about(name, _AT_LEAST) if ("length(" in m["subject"]) == of_length)
        return next((int(match["value"]) + (match["operator"] == ">") for match in bounds), 0)

    def _about(self, name: str, rule: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """The rules of one form that are about a name, which is the last in their subject.

        A loop's own name stands for a list's members.
        """
        for match in rule.finditer(self.variable.conditions):
            last = re.findall(r"[\w-]+", match["subject"])[-1:]
            if last == [name] or (name == self.variable.name and "." not in match["subject"]):
                yield match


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
