"""Terraform's version and constraint grammar. It is not PEP 440: `rc10` is older than `rc2`."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, total_ordering
from typing import Any

_LABEL = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_VERSION = re.compile(rf"[vV]?([0-9]{{1,18}}(?:\.[0-9]{{1,18}})*)(?:-({_LABEL}))?(?:\+{_LABEL})?")
_TERM = re.compile(r"(=|!=|>=|<=|>|<|~>)?\s*(\S+)")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}


@total_ordering
@dataclass(frozen=True)
class Version:
    """A release's number."""

    numbers: tuple[int, ...]  # at least three
    label: str = ""  # the pre-release part
    precision: int = field(default=3, compare=False)  # how many numbers were written
    own: bool = field(default=False, compare=False)  # of a build that the user made

    @staticmethod
    @lru_cache(maxsize=8192)
    def parse(text: str) -> "Version":
        match = _VERSION.fullmatch(text.strip())
        if not match:
            raise ValueError(f"'{text}' is not a version")
        written = [int(part) for part in match[1].split(".")]
        numbers = written + [0] * (3 - len(written))
        while len(numbers) > 3 and numbers[-1] == 0:
            numbers.pop()
        return Version(tuple(numbers), match[2] or "", len(written))

    @property
    def major(self) -> int:
        return self.numbers[0]

    @property
    def series(self) -> tuple[int, ...]:
        return self.numbers[:2]

    @property
    def is_on_offer(self) -> bool:
        """Whether a range takes it: a pre-release is chosen only by its name, unless the user built it."""
        return self.own or not self.label

    @property
    def release(self) -> "Version":
        """The version without its pre-release label."""
        return Version(self.numbers, "", self.precision) if self.label else self

    def _rank(self) -> tuple[object, ...]:
        parts = [(0, int(p), "") if p.isdigit() else (1, 0, p) for p in self.label.split(".")]
        return self.numbers, not self.label, parts

    def __lt__(self, other: "Version") -> bool:
        if self.numbers != other.numbers:
            return self.numbers < other.numbers
        return self._rank() < other._rank()

    def __str__(self) -> str:
        return ".".join(map(str, self.numbers)) + (f"-{self.label}" if self.label else "")


@dataclass(frozen=True)
class Term:
    """One part of a constraint, such as `>= 1.3`."""

    operator: str
    bound: Version

    def allows(self, version: Version, *, for_provider: bool) -> bool:
        if for_provider:
            if version.label and self.operator != "=":
                return False
        elif self.operator not in ("=", "!=") and not self._comparable(version):
            return False
        if self.operator != "~>":
            return _COMPARISONS[self.operator](version, self.bound)
        # `~> 1` has no upper bound, except for providers.
        fixed = max(self.bound.precision - 1, 1 if for_provider else 0)
        return version >= self.bound and version.numbers[:fixed] == self.bound.numbers[:fixed]

    def _comparable(self, version: Version) -> bool:
        if version.label:
            return bool(self.bound.label) and version.numbers == self.bound.numbers
        return not (self.operator == "~>" and self.bound.label)


@dataclass(frozen=True)
class Constraint:
    """Comma-separated terms that must all hold."""

    text: str
    terms: tuple[Term, ...]

    @staticmethod
    @lru_cache(maxsize=8192)
    def parse(text: str) -> "Constraint":
        terms = []
        for part in text.split(","):
            match = _TERM.fullmatch(part.strip())
            if not match or not _VERSION.fullmatch(match[2]):
                raise ValueError(f"'{text}' is not a version constraint such as '>= 1.3, < 1.9'")
            terms.append(Term(match[1] or "=", Version.parse(match[2])))
        return Constraint(text.strip(), tuple(terms))

    def allows(self, version: Version, *, for_provider: bool = False) -> bool:
        """Whether a version fits. From 0.13, providers are judged by other rules than engines and modules."""
        return all(term.allows(version, for_provider=for_provider) for term in self.terms)

    def __str__(self) -> str:
        return self.text


def can_be_met(constraints: Sequence[Constraint], *, for_provider: bool) -> bool:
    """Whether any version at all, released or not, meets every one of the constraints."""
    candidates = [Version((0, 0, 0))]
    for term in (term for constraint in constraints for term in constraint.terms):
        major, minor, patch = term.bound.numbers[:3]
        candidates += [term.bound, term.bound.release, Version((major, minor, patch + 1))]
    return any(
        all(c.allows(version, for_provider=for_provider) for c in constraints) for version in candidates
    )
