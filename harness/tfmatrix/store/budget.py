"""How much the store may hold."""

import os
import re
import shutil
from pathlib import Path

from tfmatrix import limits
from tfmatrix.errors import Fatal

LIMIT_VARIABLE = "TFMATRIX_CACHE_LIMIT"
_DEFAULT_LIMIT = "20GB"
_SIZE = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) *([kmgt])(i?)b?|([0-9]{1,18}) *b|0")


def limit_bytes() -> int:
    """A number with no unit is refused: `20` taken as bytes would empty the store."""
    text = os.environ.get(LIMIT_VARIABLE, "").strip() or _DEFAULT_LIMIT
    if not (match := _SIZE.fullmatch(text.lower())):
        raise Fatal(
            f"{LIMIT_VARIABLE} is '{text}'.", "Set it to a size with its unit, such as 20GB or 500MB."
        )
    number, prefix, binary, plain_bytes = match.groups()
    if not prefix:
        return int(plain_bytes or 0)
    return round(float(number) * float(1024 if binary else 1000) ** ("kmgt".index(prefix) + 1))


def budget_bytes(root: Path, held: int) -> int:
    """The limit, or less where that would leave the disk no room for a cell. The store now has `held`."""
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    spare = shutil.disk_usage(existing).free - limits.CELL_DISK_BYTES
    return max(min(limit_bytes(), held + spare), 0)
