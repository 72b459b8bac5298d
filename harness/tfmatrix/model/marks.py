"""Typed marks within planned values. They become text only on the way to a screen, a file or a rule."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from tfmatrix.model.values import leaves, mapped

SENSITIVE = "(sensitive)"  # what is shown for a hidden value or word


class Mark(Enum):
    """Stands where there is no one value."""

    UNKNOWN = "(unknown)"  # until apply
    VARIES = "(varies)"  # from run to run


UNKNOWN = Mark.UNKNOWN
VARIES = Mark.VARIES


@dataclass(frozen=True)
class Hidden:
    """A real value that is compared, and never shown."""

    value: Any = field(repr=False)
    by_engine: bool = False  # the plan or the state marks it; else it depends on a secret or a private input
    text: str = SENSITIVE  # what is shown in its place


@dataclass(frozen=True)
class SteadyText:
    """The pieces of a text that are the same in every run. Something varies between each two."""

    pieces: tuple[str, ...]


def real(value: Any) -> Any:
    """The value with all that is hidden laid open. It must never be shown or stored."""
    return mapped(value, lambda leaf: real(leaf.value) if isinstance(leaf, Hidden) else leaf)


def as_shown(value: Any) -> Any:
    """The value as plain JSON data, with text for each mark and nothing hidden in it."""

    def text(leaf: Any) -> Any:
        if isinstance(leaf, Hidden):
            return leaf.text
        if isinstance(leaf, SteadyText):
            return VARIES.value.join(leaf.pieces)
        return leaf.value if isinstance(leaf, Mark) else leaf

    return mapped(value, text)


def as_engine_shows(value: Any) -> Any:
    """The value as the engine's own plan has it, which is what rules are written against."""

    def text(leaf: Any) -> Any:
        return (
            as_engine_shows(leaf.value) if isinstance(leaf, Hidden) and not leaf.by_engine else as_shown(leaf)
        )

    return mapped(value, text)


def holds_hidden(value: Any) -> bool:
    return any(isinstance(leaf, Hidden) for _, leaf in leaves(value))


def same_value(left: Any, right: Any) -> bool:
    """Whether two real values are equal as JSON: `true` is not 1, though 1 is 1.0."""
    if isinstance(left, Hidden) or isinstance(right, Hidden):
        return same_value(real(left), real(right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_value(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_value, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)
