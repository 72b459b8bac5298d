"""Text that stands in for a value which depends on a secret."""

from collections.abc import Hashable
from typing import Any, Self

SENSITIVE = "(sensitive)"


class Hidden(str):
    """Prints and is stored as its own text. Within this process it compares as the value that it hides."""

    _value: Any

    def __new__(cls, value: Any, text: str = SENSITIVE) -> Self:
        hidden = super().__new__(cls, text)
        hidden._value = value
        return hidden

    def __eq__(self, other: object) -> bool:
        return bool(self._value == unhidden(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._value if isinstance(self._value, Hashable) else None)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """A copy or a pickle holds the text alone."""
        return str, (str(self),)


def unhidden(value: Any) -> Any:
    """The real value, to compare. It must never be shown or stored."""
    if isinstance(value, Hidden):
        return value._value
    if isinstance(value, dict):
        return {unhidden(key): unhidden(item) for key, item in value.items()}
    return [unhidden(item) for item in value] if isinstance(value, list) else value
