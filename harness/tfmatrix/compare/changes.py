"""The differences between two planned values, without what only tells the engines' eras apart."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, Literal

from tfmatrix.model.marks import UNKNOWN, VARIES, Hidden, as_shown, holds_hidden, real, same_value

# `unknown`: known on one side, and on the other only after apply.
Kind = Literal["action", "output", "changed", "added", "removed", "unknown"]

HIDDEN = "(hidden)"
ABSENT = "(not planned)"
_KINDS = ("action", "output", "changed", "removed", "added", "unknown")
_DESTRUCTIVE = ("replace", "delete")
_MOST_PAIRED = 50


@dataclass(frozen=True)
class Change:
    """One difference, and every resource that has it."""

    kind: Kind
    path: str  # of the attribute or output; empty for an action
    before: str  # as it may be shown; empty where the resources differ among themselves
    after: str
    addresses: tuple[str, ...] = ()

    @property
    def destroys(self) -> bool:
        return self.kind == "action" and self.after in _DESTRUCTIVE


def merged(changes: Iterable[Change]) -> list[Change]:
    """Each change once, with all its resources; replacements and deletions first."""
    return sorted(_grouped(changes), key=lambda change: (not change.destroys, _KINDS.index(change.kind)))


def _grouped(changes: Iterable[Change]) -> Iterator[Change]:
    """The changes, with those of one attribute joined: a provider adds it to many resources."""
    groups: dict[object, list[Change]] = defaultdict(list)
    for change in changes:
        if change.kind in ("added", "removed", "unknown"):
            change = replace(change, path=re.sub(r"\[[0-9]+\]\.", ".", change.path))
            groups[change.kind, change.path, change.before == UNKNOWN.value].append(change)
        else:
            groups[change.kind, change.path, change.before, change.after].append(change)
    for group in groups.values():
        first = group[0]
        before = first.before if all(change.before == first.before for change in group) else ""
        after = first.after if all(change.after == first.after for change in group) else ""
        addresses = dict.fromkeys(address for change in group for address in change.addresses)
        yield replace(first, before=before, after=after, addresses=tuple(addresses))


@dataclass(frozen=True)
class ValueComparer:
    """Finds where two planned values differ, and says how each may be shown."""

    marked: tuple[bool, bool]  # whether each side's plan marks its secrets
    unknown_is_noise: bool
    in_resource: bool = False
    hide: bool = False

    def changes(self, path: str, old: Any, new: Any, *, masks_count: bool = False) -> Iterator[Change]:
        """Each place that differs. With `masks_count`, so does a value that only one plan marks sensitive."""
        if same_value(old, new):
            if masks_count and _is_marked_by_engine(old) != _is_marked_by_engine(new):
                yield Change("changed", path, HIDDEN, HIDDEN)
            return
        if isinstance(old, Hidden) or isinstance(new, Hidden):
            found = self.changes(path, real(old), real(new))
            # The keys within it are hidden too, and a part that was dropped is not the whole.
            places = ((c.kind, path if c.path == path else f"{path}.{HIDDEN}") for c in found)
            yield from (Change(kind, place, HIDDEN, HIDDEN) for kind, place in dict.fromkeys(places))
        elif isinstance(old, dict) and isinstance(new, dict):
            for key in sorted(old.keys() | new.keys()):
                yield from self.changes(f"{path}.{key}" if path else key, old.get(key), new.get(key))
        elif isinstance(old, list) and isinstance(new, list) and _can_be_paired(old, new):
            # A secret may stand at another index on the other side.
            walk = replace(self, hide=True) if holds_hidden(old) or holds_hidden(new) else self
            for index, (left, right) in enumerate(zip_longest(old, self._aligned(old, new))):
                yield from walk.changes(f"{path}[{index}]", left, right)
        elif kind := self._kind(old, new):
            yield Change(kind, path, self._shown(old, new, 0), self._shown(new, old, 1))

    def _kind(self, old: Any, new: Any) -> Kind | None:
        if UNKNOWN in (old, new) and self.unknown_is_noise:
            return None
        if self.in_resource and None in (old, new):
            if old in ([], {}) or new in ([], {}):
                return None
            return "added" if old is None else "removed"
        return "unknown" if UNKNOWN in (old, new) else "changed"

    def _aligned(self, old: list[Any], new: list[Any]) -> list[Any]:
        """`new` in the order of `old`.

        A set of blocks is reordered once its provider adds an attribute to them.
        """
        if not (self.in_resource and _has_blocks(old + new) and 1 < len(new) <= _MOST_PAIRED):
            return new
        rest, aligned = list(new), []
        for block in old[: len(new)]:
            aligned.append(
                max(rest, key=lambda other: sum(same_value(other.get(k), v) for k, v in block.items()))
            )
            rest.remove(aligned[-1])
        return aligned + rest

    def _shown(self, value: Any, other: Any, side: int) -> str:
        """A value as text.

        That of a plan which marks nothing is shown only where the other plan shows its own.
        """
        if value is UNKNOWN:
            return str(UNKNOWN.value)
        vouched = self.marked[1 - side] and (other is VARIES or isinstance(other, str | int | float))
        # An output is masked by its declaration, in every era.
        safe = not self.in_resource or self.marked[side] or (vouched and not isinstance(value, dict | list))
        if value is None or isinstance(value, bool) or (safe and not self.hide and not holds_hidden(other)):
            return json.dumps(as_shown(value), ensure_ascii=False)
        return HIDDEN


def _can_be_paired(old: list[Any], new: list[Any]) -> bool:
    return len(old) == len(new) or _has_blocks(old + new)


def _has_blocks(items: list[Any]) -> bool:
    return all(isinstance(item, dict) for item in items)


def _is_marked_by_engine(value: Any) -> bool:
    return isinstance(value, Hidden) and value.by_engine
