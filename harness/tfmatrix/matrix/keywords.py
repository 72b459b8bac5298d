"""`-k`: words joined by `and`, `or`, `not` and brackets, as in pytest."""

import re
from collections.abc import Callable

from tfmatrix.errors import Fatal

Matcher = Callable[[str], bool]
_MOST_WORDS = 200


def keyword_matcher(expression: str) -> Matcher:
    """A word matches text that holds it, in any letter case."""
    tokens = re.findall(r"[()]|[^\s()]+", expression)[::-1]
    invalid = Fatal(f"-k '{expression}' is not an expression.", "Write it like 'random and not opentofu'.")

    def take(token: str) -> bool:
        return bool(tokens) and tokens[-1] == token and bool(tokens.pop())

    def either() -> Matcher:
        parts = [both()]
        while take("or"):
            parts.append(both())
        return lambda text: any(part(text) for part in parts)

    def both() -> Matcher:
        parts = [single()]
        while take("and"):
            parts.append(single())
        return lambda text: all(part(text) for part in parts)

    def single() -> Matcher:
        if take("not"):
            negated = single()
            return lambda text: not negated(text)
        if take("("):
            inner = either()
            if not take(")"):
                raise invalid
            return inner
        if not tokens or tokens[-1] in ("and", "or", ")"):
            raise invalid
        word = tokens.pop().lower()
        return lambda text: word in text.lower()

    if len(tokens) > _MOST_WORDS:
        raise Fatal(f"-k has more than {_MOST_WORDS} words.", "Use tags or folders instead.")
    matcher = either()
    if tokens:
        raise invalid
    return matcher
