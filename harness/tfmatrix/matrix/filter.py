"""Narrowing a project's cells, as the command line asks."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.matrix.cells import Cell
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.toolchain import ENGINES, check_used
from tfmatrix.spec.yaml_file import YamlFile, entry

_NO_CELL = "`tfmatrix list` shows the cells."
Matcher = Callable[[str], bool]
_MOST_WORDS = 200


@dataclass(frozen=True)
class Narrowing:
    """`-k` and `--cell`."""

    keywords: str | None = None
    ids: Sequence[str] = ()

    def may_name(self, case: str) -> bool:
        return not self.ids or any(name.startswith(f"{case}/") for name in self.ids)

    def may_select(self, case: Path, root: Path, others: Sequence[Cell]) -> bool:
        """Whether -k could match a case that does not expand, going by the other cases' toolchains."""
        words, variants = os.path.relpath(case.parent, root), ["main"]
        with suppress(Fatal):
            file = YamlFile.read(case)
            if tags := entry(file.root, "tags"):
                words += " " + " ".join(
                    re.findall(r"[\w-]+", file.text[tags[1].start_mark.index : tags[1].end_mark.index])
                )
            if (named := entry(file.root, "variants")) and isinstance(named[1].value, list):
                variants = [
                    str(pair[0].value) for pair in named[1].value if isinstance(pair, tuple)
                ] or variants
        toolchains = {*ENGINES, *(str(cell.main.toolchain) for cell in others)}
        texts = (f"{case.parent.name}/{variant}/{t} {words}" for variant in variants for t in toolchains)
        return not (self.keywords or "").strip() or any(map(keyword_matcher(self.keywords or ""), texts))

    def select(self, cells: Sequence[Cell], flags: VersionLists) -> list[Cell]:
        """The cells that it leaves. A narrowing that selects nothing is told, never passed over."""
        used = {build.name for cell in cells for build in cell.main.toolchain.providers}
        check_used(flags.providers if cells else (), used, "This selection of cases")
        if unknown := set(self.ids).difference(cell.id for cell in cells):
            raise Fatal(f"There is no cell {min(unknown)}.", _NO_CELL)
        chosen = [cell for cell in cells if not self.ids or cell.id in self.ids]
        if self.keywords and self.keywords.strip():
            matches = keyword_matcher(self.keywords)
            chosen = [
                cell for cell in chosen if matches(" ".join([cell.id, cell.case.path, *cell.case.tags]))
            ]
        if not chosen:
            narrowing = f"-k '{self.keywords}' selects" if cells else "These versions leave"
            raise Fatal(f"{narrowing} no cell.", _NO_CELL, status=3)
        return chosen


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
