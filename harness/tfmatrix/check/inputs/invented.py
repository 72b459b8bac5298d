"""Values made from a variable's type, its name and its validation blocks."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tfmatrix.check.inputs.patterns import sample
from tfmatrix.check.inputs.variables import Variable
from tfmatrix.hcl.constants import UNREAD
from tfmatrix.proxy.made_up_texts import PLAIN, length_for, text_for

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


@dataclass(frozen=True)
class Inventor:
    """Makes values for one variable."""

    variable: Variable
    clouds: tuple[str, ...]

    def values(self) -> Iterator[Any]:
        """The likeliest first. A variable of any type gets each usual shape."""
        variable = self.variable
        kinds = [variable.kind]
        if variable.kind == "dynamic":
            kinds = ["string", ["list", "string"], ["map", "string"], ["map", ["object", {}]]]
            if variable.keys or variable.default == {}:
                kinds = kinds[2:] if variable.keys else kinds[:1:-1]
            elif variable.default == [] or re.search(r"[^su]s$", variable.name):
                kinds = [*kinds[1:], "string"]
        return (self._value(variable.name, kind, is_top=True) for kind in kinds)

    def member(self, position: int) -> Any:
        """One more for a list that is too short."""
        kind = self.variable.kind
        return self._value(self.variable.name, kind[1] if kind[0] in ("list", "set") else "string", position)

    def completed(self, value: Any, kind: Any, name: str, member: int = 0) -> Any:
        """A value from the repository, with something made up for each part that could not be read."""
        if value is UNREAD:
            return self._value(name, kind, member)
        if isinstance(value, list):
            element = kind[1] if kind[0] in ("list", "set") else "dynamic"
            return [self.completed(item, element, name, position) for position, item in enumerate(value)]
        if isinstance(value, dict):
            kinds = (
                dict.fromkeys(value, kind[1]) if kind[0] == "map" else kind[1] if kind[0] == "object" else {}
            )
            return {key: self.completed(item, kinds.get(key, "dynamic"), key) for key, item in value.items()}
        return value

    def _value(self, name: str, kind: Any, member: int = 0, *, is_top: bool = False) -> Any:
        match kind:
            case "bool":
                return True
            case "number":
                least = self._least(name, of_length=False)
                return self._said(name, _ONE_OF) or least or (443 if name.endswith("port") else 1)
            case ["list" | "set", element]:
                length = min(self._least(name, of_length=True) or length_for(name), _MOST_MEMBERS)
                return [self._value(name, element, position) for position in range(length)]
            case ["map", element]:
                keys = self.variable.keys if is_top else ()
                return {key: self._value(key, element) for key in keys} or {PLAIN: self._value(name, element)}
            case ["object", attributes]:
                return {key: self._value(key, attributes[key], member) for key in attributes}
            case ["tuple", elements]:
                return [self._value(name, element, position) for position, element in enumerate(elements)]
        return self._text(name, member)

    def _text(self, name: str, member: int) -> Any:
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
        """A rule is about the last name in its subject. A loop's own name stands for a list's members."""
        for match in rule.finditer(self.variable.conditions):
            last = re.findall(r"[\w-]+", match["subject"])[-1:]
            if last == [name] or (name == self.variable.name and "." not in match["subject"]):
                yield match
