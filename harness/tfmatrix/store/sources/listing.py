"""Reading the versions that a service lists."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from tfmatrix.model.versions import Version

T = TypeVar("T")


def by_version(listed: Iterable[tuple[str, T]]) -> dict[Version, T]:
    """Entries whose name is no version are left out, and `1.2.3+extra` never hides a plain `1.2.3`."""
    found: dict[Version, T] = {}
    for text, entry in sorted(listed, key=lambda pair: "+" in pair[0]):
        with suppress(ValueError):
            found.setdefault(Version.parse(text), entry)
    return found
