"""Finds what is hidden in a candidate, whose passes move values from place to place."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator

from tfmatrix.hcl.edits import Edit
from tfmatrix.hcl.file_kinds import is_code, is_hcl
from tfmatrix.hcl.syntax import HclFile, descendants, members
from tfmatrix.shrink.candidate import Candidate
from tfmatrix.shrink.goal import NEUTRAL
from tfmatrix.shrink.words import KEYWORDS, Word, own_words, words_in

PLACEHOLDER = "LEFT-OUT"
_SHORTEST = 4  # a shorter word of a private input says too little to give it away
_SYMBOL = re.compile(rb"[!#%&*+=?@^|~;<>]|\$(?!\{)")


class Private:
    """The words that may never be published, whatever the bug needs.

    A name in the configuration is not among them. Nor is a private input's word that its code has too.
    """

    def __init__(self, original: Candidate, secret: Collection[str], private: Collection[str]) -> None:
        """`secret` and `private` are the texts of a cell's `Secrets`, without and with its private inputs."""
        code = {path: data for path, data in original.files.items() if is_code(path)}
        files = [HclFile(path, data) for path, data in code.items() if is_hcl(path)]
        names = _words(f.bytes_of(n) for f in files for n in descendants(f.root) if n.type == "identifier")
        names |= {label for file in files for node in members(file.root) for label in file.header(node)}
        secrets, inputs, written = (
            list(_spellings(secret)),
            list(_spellings(private)),
            b"\0".join(code.values()),
        )
        words = {word for word in _words(inputs) - _words([written]) if len(word) >= _SHORTEST}
        words |= _words(secrets)
        self._words = {word for word in words - names - KEYWORDS if not NEUTRAL.fullmatch(word)}
        # A password may be all punctuation and short words.
        values = {*_values(secrets), *(value for value in _values(inputs) if value not in written)}
        self._values = sorted(value for value in values if len(value) >= _SHORTEST and _SYMBOL.search(value))

    def found_in(self, candidate: Candidate) -> list[Word]:
        """Every place where one still stands."""
        values, words = [], []
        for path, data in candidate.files.items():
            for value in (value for value in self._values if value in data):
                text = value.decode(errors="replace")
                values += [Word(text, path, *match.span()) for match in re.finditer(re.escape(value), data)]
            words += [word for word in words_in(data, path) if word.text in self._words]
        # A provider's attribute may share its name with a value.
        own = own_words(candidate) if words else {}
        return values + [word for word in words if word.text in own]

    def left_out(self, candidate: Candidate) -> Candidate:
        """The candidate with a placeholder for each, and without the files in which none could be found or
        put.
        """
        hidden = candidate.edited(Edit(*word[1:], PLACEHOLDER.encode()) for word in self.found_in(candidate))
        return hidden.with_files(dict.fromkeys(self.unfit_files(hidden)))

    def unfit_files(self, candidate: Candidate) -> list[str]:
        """The binary files, and those whose own names hold such a word."""
        files = candidate.files.items()
        return [
            p
            for p, data in files
            if b"\0" in data or (not is_code(p) and self._words & _words([os.fsencode(p)]))
        ]


def _spellings(texts: Iterable[str]) -> Iterator[bytes]:
    """Each text as it is, and as it stands between quotes."""
    for text in texts:
        yield text.encode(errors="replace")
        if "\n" not in text.strip():
            yield json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace")


def _words(sources: Iterable[bytes]) -> set[str]:
    return {word.text for source in sources for word in words_in(source)}


def _values(sources: Iterable[bytes]) -> Iterator[bytes]:
    """Each source as a whole, and the values that it holds if it is a document."""
    for source in sources:
        yield source.strip()
        yield from re.findall(rb'"((?:\\.|[^"\\\n])*)"', source)
        yield from (value.strip(b" \t\r\"'") for value in re.findall(rb"(?m)^[^=:\n]*[=:](.*)$", source))
