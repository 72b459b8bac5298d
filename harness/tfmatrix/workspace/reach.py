"""How much of its root a configuration could read, so that a cell is not given the rest.

The engine reads a file only through a few functions. Where each call has a literal path, those paths are all
that it can read. Any other call could read anything.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tfmatrix.model.tree import joined
from tfmatrix.workspace.root import OUTSIDE
from tfmatrix.workspace.tree import NOT_TAKEN, Snapshot

# Templates and JSON keep their comments, and one may stand before the bracket.
CALL = re.compile(
    rb"\b(file(?:exists|set|md5|(?:base64)?(?:sha\d+)?)|templatefile|templatestring)\s*(?:\(|(?=/[*/]|#))"
)
# The usual ways for a path that is handed to a provider or a program to leave its folder.
CLIMB = re.compile(rb"(?<![.\w])\.\.(?![.\w])|\b(?:dirname|abspath)\b|\bpath\.cwd\b|\bpwd\b|\bPWD\b")
_LITERAL = rb'[^"$%\\\n]*'
_PATH = re.compile(
    rb'\s*(?:"(?:\$\{path\.(module|root|cwd)\}(?:/|(?="))|(?![/~]))(%s)"|path\.(module|root|cwd)|"[/~]%s")\s*[,)]'
    % (_LITERAL, _LITERAL)
)
_PATTERN = re.compile(rb'\s*"(%s)"\s*,?\s*\)' % _LITERAL)
_WILDCARD = re.compile(r"[*?\[{]")
_FILELESS_PROVIDERS = {"hashicorp/null", "hashicorp/random", "hashicorp/time", "hashicorp/tls"}
_READERS = {"provisioner", "terraform_remote_state"}
_MOST_LEVELS = 8


@dataclass
class Reach:
    """Takes the files that calls name, and notes whether there are others that could be read."""

    snapshot: Snapshot
    root: str  # the root module's folder
    is_computed: bool = False  # the engine reads a path that is known only when it runs
    reads_files: bool = False
    texts: list[bytes] = field(default_factory=list)
    _templates: set[str] = field(default_factory=set)

    def follow_calls(self, source: bytes, module: str | None) -> None:
        """`module` is None for a template, where `path` is whatever its caller passed."""
        self.texts.append(source)
        for call in CALL.finditer(source):
            self.reads_files = True
            argument = _PATH.match(source, call.end())
            start = argument and (argument[1] or argument[3])
            if not argument or call[1] == b"templatestring" or (start and module is None):
                self.is_computed = True
            elif argument.lastindex:  # else it is absolute, and so not in the root
                base = module if module and start == b"module" else self.root
                path = joined(base, _text(argument[2] or b".").lstrip("/"))
                self._take(call[1], path, _PATTERN.match(source, argument.end()))

    def take_state(self, place: str | None) -> str | None:
        """`place` is from the root module, or None if it is computed. A state may be left out on purpose."""
        self.is_computed |= place is None
        if place is None or self.snapshot.drops(path := joined(self.root, place)):
            return None
        return self.snapshot.include(path)

    def _take(self, function: bytes, path: str, pattern: re.Match[bytes] | None) -> None:
        if function == b"fileset":
            fixed, *wild = _WILDCARD.split(_text(pattern[1]) if pattern else "", maxsplit=1)
            # The engine joins the two arguments, so a wildcard counts in the folder too.
            self.is_computed |= not pattern or ".." in "".join(wild) or bool(_WILDCARD.search(path))
            path = joined(path, (posixpath.dirname(fixed) if wild else fixed).lstrip("/"))
        real = self.snapshot.include(path)
        if function == b"templatefile" and real and real not in self._templates:
            self._templates.add(real)
            self.follow_calls(self.snapshot.entries[real].data, None)


def has_other_readers(providers: Iterable[str], words: frozenset[str]) -> bool:
    """Whether a provider or a program could read a file."""
    others = set(providers) - _FILELESS_PROVIDERS - {"hashicorp/terraform"}
    return bool(others or words & _READERS)


def take_named(snapshot: Snapshot, text: bytes) -> None:
    """In place of a whole root: what lies around the modules and is named in their text."""
    names = _names(text)
    waiting = [path for path in snapshot.fringe() if posixpath.basename(path) in names]
    while waiting:
        path = waiting.pop()
        if inner := [name for name in snapshot.names_in(path) if name in names]:
            waiting += [joined(path, name) for name in inner if path.count("/") < _MOST_LEVELS]
        else:
            snapshot.include(path)


def not_taken(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """What lies around the modules and was not taken, and why."""
    for path in snapshot.fringe():
        is_folder = (snapshot.root.top / path).is_dir()
        yield path, snapshot.root.refusal(path, is_folder=is_folder) or NOT_TAKEN


def outside(snapshot: Snapshot, text: bytes, depth: int) -> Iterator[tuple[str, str]]:
    """The folders above the root, and what the text names there. The cell must learn no other name."""
    climbs = max((len(run) // 3 for run in re.findall(rb"(?:\.\./)+", text)), default=0)
    names = _names(text)
    for level in range(1, min(max(climbs - depth, 1), _MOST_LEVELS, len(snapshot.root.top.parents)) + 1):
        up = "/".join([".."] * level)
        yield up, OUTSIDE
        leads_here = snapshot.root.top.parts[-level]
        named = (name for name in snapshot.names_in(up) if name in names and name != leads_here)
        yield from ((f"{up}/{name}", OUTSIDE) for name in named)


def _names(text: bytes) -> set[str]:
    return set(re.findall(r"[\w.-]+", _text(text))) | set(re.findall(r'[^/"\n]+', _text(text)))


def _text(data: bytes) -> str:
    """The engine composes each string's accents."""
    return unicodedata.normalize("NFC", data.decode(errors="replace").replace("\0", ""))
