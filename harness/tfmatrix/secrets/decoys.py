"""Made-up values that stand in for secrets. They are run, and never shown."""

import base64
import csv
import io
import ipaddress
import json
import random
import re
import string
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from tfmatrix.hcl.blocks import read_hcl
from tfmatrix.hcl.edits import Edit, edited_files
from tfmatrix.hcl.file_kinds import is_config, is_hcl
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.marks import SENSITIVE
from tfmatrix.secrets.names import columns_of

DecoyKind = Literal["unlike", "alike", "blank", "mark"]

_CLASSES = (string.digits, "abcdef", "ABCDEF", string.ascii_uppercase[6:], string.ascii_lowercase[6:])
_NUMBER = re.compile(r"(-?)([0-9]+)(\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})+[A-Za-z0-9+/=]{4}")
_TIME = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(\.\d+)?(?:Z|[+-](\d\d):\d\d)", re.ASCII)
_TIME_FIELDS = (range(1980, 2020), range(1, 13), range(1, 29), range(24), range(60), range(60), range(1, 12))
_AWS_REGION = re.compile(r"(us|eu|ap|sa|ca|me|af)-[a-z]+-[0-9]")
_OTHER_REGIONS = ("ap-southeast-3", "ca-central-1", "eu-south-2")
_YAML_MAPPING = re.compile(r"(?m)^[\w-]+:(?: .*)?\n")


@dataclass(frozen=True)
class Decoy:
    """One way to replace values. JSON, base64, a number, a time or an address is still one afterwards.

    `unlike` changes length, punctuation and truth too. `alike` changes only letters and digits, and so
    gets further through a configuration. `blank` keeps nothing of a value, and is for hashes. `mark` is for
    showing where a value stood.
    """

    kind: DecoyKind
    names: frozenset[str] = frozenset()  # the keys that the configuration spells, and so needs
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # for each of its keys, the others

    def value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.key(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if isinstance(value, str):
            return self.text(value)
        if self.kind == "blank" or value is None:
            return None
        if self.kind == "mark":
            return SENSITIVE
        if isinstance(value, bool):
            return value != (self.kind == "unlike")
        number = str(value) if isinstance(value, int) else f"{value:f}"
        return json.loads(self.text(number)) if _NUMBER.fullmatch(number) else 1

    def key(self, key: str) -> str:
        return key if key in self.names else self.word(key)

    def text(self, text: str) -> str:
        if self.kind == "blank" or not text:
            return ""
        if self.kind == "mark":
            return SENSITIVE
        if others := self._other_choices(text):
            return others[0 if self.kind == "unlike" else -1]
        if text in ("true", "false"):
            return json.dumps(self.value(text == "true"))
        if number := _NUMBER.fullmatch(text):
            return number[1] + self._whole(number[2]) + Decoy("alike").word(number[3] or "")
        if time := _TIME.fullmatch(text):
            return self._time(time)
        structured = self._document(text) or self._table(text) or self._encoded(text)
        return structured or self._address(text) or self.word(text)

    def word(self, text: str) -> str:
        """Text, whatever it may encode. No letter or digit stays in its place."""
        if self.kind == "blank" or not text:
            return ""
        if self.kind == "mark":
            return SENSITIVE
        dice = self._dice(text)
        if self.kind == "unlike":
            unused = sorted(set(string.ascii_lowercase) - set(text.lower()))
            letters = unused if len(unused) > 3 else sorted(set(string.ascii_lowercase) - {text[0].lower()})
            # Only a length in fours is base64, and the decoy must fail to decode where the text does.
            short, long = (8, 24) if _BASE64.fullmatch(text) else (9, 23)
            return "".join(dice.choices(letters, k=short if len(text) > short else long))
        return "".join(
            _another(char, dice) if char.isalnum() or not char.isascii() else char for char in text
        )

    def _other_choices(self, text: str) -> tuple[str, ...]:
        """What else could stand for a key of a table, or for a region."""
        if _AWS_REGION.fullmatch(text):
            return tuple(region for region in _OTHER_REGIONS if region != text)
        return self.choices.get(text, ())

    def _whole(self, digits: str) -> str:
        """Another whole number. A small one stays small, since it may be a `count`."""
        if len(digits) == 1:
            return str(int(digits) + (1 if self.kind == "unlike" else 2))
        first = self._dice(digits).choice([digit for digit in "123" if digit != digits[0]])
        if self.kind == "alike":
            return first + self.word(digits[1:])
        return (first + Decoy("alike").word(digits[1:-2]))[: len(digits) - 2] + "21"[int(digits[-1]) % 2 - 1]

    def _document(self, text: str) -> str | None:
        with suppress(ValueError, RecursionError, TypeError, yaml.YAMLError):
            if text.lstrip().startswith(("{", "[", '"')):
                return self._of_another_length(json.dumps(self.value(json.loads(text))), text)
            # An alias could unfold into far more than the text.
            if _YAML_MAPPING.search(text) and not re.search(r"\s\*\w", text):
                parsed = yaml.load(text, yaml.BaseLoader)
                return json.dumps(self.value(parsed)) if isinstance(parsed, dict) else None
        return None

    def _table(self, text: str) -> str | None:
        columns = columns_of(text)
        if self.names.isdisjoint(columns):
            return None
        header, *rows = rows_of(text)
        return as_table([list(map(self.key, header)), *map(self.value, rows)]) if rows else None

    def _encoded(self, text: str) -> str | None:
        with suppress(ValueError):
            inner = base64.b64decode(text).decode() if _BASE64.fullmatch(text) else None
            if inner is not None and "".join(inner.split()).isprintable():
                return base64.b64encode(self._of_another_length(self.text(inner), inner).encode()).decode()
        return None

    def _address(self, text: str) -> str | None:
        with suppress(ValueError):
            real = ipaddress.IPv4Interface(text)
            dice = self._dice(text)
            address = bytes(dice.choice([n for n in range(11, 100) if n != part]) for part in real.packed)
            if "/" not in text:
                return str(ipaddress.IPv4Address(address))
            prefix = abs(real.network.prefixlen - (1 if self.kind == "unlike" else 0))
            return str(ipaddress.IPv4Network((address, prefix), strict=False))
        return None

    def _time(self, real: re.Match[str]) -> str:
        """Another time, in which every field differs, the zone too."""
        dice = self._dice(real[0])
        numbers = []
        for choices, written in zip(_TIME_FIELDS, real.group(1, 2, 3, 4, 5, 6, 8), strict=True):
            numbers.append(dice.choice([number for number in choices if number != int(written or 0)]))
        year, month, day, hour, minute, second, zone = numbers
        fraction = Decoy("alike").word(real[7] or "")
        if self.kind == "unlike":
            fraction = "" if fraction else ".5"
        return f"{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}+{zone:02}:30"

    def _of_another_length(self, decoy: str, text: str) -> str:
        """The decoy, longer than the text by enough for base64 to show it."""
        return f"{decoy}      " if self.kind == "unlike" and abs(len(decoy) - len(text)) < 3 else decoy

    def _dice(self, text: str) -> random.Random:
        """Dice that give equal values equal decoys, in every run."""
        return random.Random(f"{self.kind} {text}".encode(errors="backslashreplace"))


@dataclass(frozen=True)
class Collector(Decoy):
    """Notes each text that it is asked to replace."""

    kind: DecoyKind = "alike"
    texts: set[str] = field(default_factory=set)

    def text(self, text: str) -> str:
        self.texts.add(text)
        return Decoy("alike").word(text)

    def word(self, text: str) -> str:
        return self.text(text)


def rows_of(table: str) -> list[list[str]]:
    """Comma-separated values. What cannot be read as such is one cell a line."""
    try:
        return list(csv.reader(io.StringIO(table, newline="")))
    except csv.Error:
        return [[line] for line in table.splitlines()]


def as_table(rows: Iterable[list[str]]) -> str:
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows(rows)
    return table.getvalue()


def without_validations(config: Configuration) -> Configuration:
    """The configuration without its variables' `validation` blocks, which a decoy would not meet."""
    if "validation" not in config.words:
        return config
    files = {path: entry.data for path, entry in config.tree.items() if is_config(path) and is_hcl(path)}
    edits = []
    for path, source in files.items():
        for variable in read_hcl(source).blocks if b"validation" in source else ():
            for rule in variable.blocks:
                if (variable.kind, rule.kind) == ("variable", "validation") and rule.span:
                    edits.append(Edit(path, *rule.span))
    return config.with_files(edited_files(files, edits, keep_lines=True))


def _another(char: str, dice: random.Random) -> str:
    return dice.choice(next((chars for chars in _CLASSES if char in chars), _CLASSES[-1]).replace(char, ""))
