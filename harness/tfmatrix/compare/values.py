"""Equality of planned values."""

from typing import Any

from tfmatrix.model.hidden import Hidden, unhidden


def same_value(left: Any, right: Any) -> bool:
    """Equal as JSON: `true` is not 1, though 1 is 1.0."""
    left, right = (unhidden(value) if isinstance(value, Hidden) else value for value in (left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_value(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_value, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)
