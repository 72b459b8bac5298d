"""What may never be published, whatever the bug needs."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from tfmatrix.engine.plans import SECRET_NAME
from tfmatrix.hcl.syntax import HclFile, descendants, members, value_of
from tfmatrix.model.configuration import Configuration
from tfmatrix.secrets.flow import Written, secrets_of
from tfmatrix.shrink.candidate import SETTINGS, Candidate, Edit, is_config, is_hcl, is_json, is_values
from tfmatrix.shrink.goal import NEUTRAL
from tfmatrix.shrink.words import KEYWORDS, Word, own_words, words_in

PLACEHOLDER = "LEFT-OUT"
_SHORTEST = 4  # a shorter word of a value says too little to give it away
_SYMBOL = re.compile(rb"[!#%&*+=?@^|~;<>]|\$(?!\{)")
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)-----END", re.DOTALL)
_PRIVATE_FILE = re.compile(r"(^|/)\.env|\.env$")


class Private:
    """The words of a configuration's inputs, state and sensitive values.

    A name in the configuration is not private. Nor is an input's word that one of its strings has too.
    """

    def __init__(self, original: Candidate, loaded: Iterable[Configuration]) -> None:
        configs = {path: data for path, data in original.files.items() if is_config(path)}
        files = [HclFile(path, data) for path, data in configs.items() if is_hcl(path)]
        names = _texts(f.bytes_of(n) for f in files for n in descendants(f.root) if n.type == "identifier")
        names |= {label for file in files for node in members(file.root) for label in file.header(node)}
        secrets = [*_flowing_into_secrets(loaded), *_sensitive_text(original)]
        inputs, written = list(_input_text(original)), b"\0".join(configs.values())
        words = {word for word in _texts(inputs) - _texts([written]) if len(word) >= _SHORTEST}
        words |= _texts(secrets)
        self._words = {word for word in words - names - KEYWORDS if not NEUTRAL.fullmatch(word)}
        # A password may be all punctuation and short words.
        values = {*_values(secrets), *(value for value in _values(inputs) if value not in written)}
        self._values = sorted(value for value in values if len(value) >= _SHORTEST and _SYMBOL.search(value))

    def found_in(self, candidate: Candidate) -> list[Word]:
        """Every place where one still stands."""
        files = candidate.files.items()
        values = [
            Word(value.decode(errors="replace"), path, *match.span())
            for path, data in files
            for value in self._values
            if value in data
            for match in re.finditer(re.escape(value), data)
        ]
        words = [word for path, data in files for word in words_in(data, path) if word.text in self._words]
        # A provider's attribute may share its name with a value.
        own = own_words(candidate) if words else {}
        return values + [word for word in words if word.text in own]

    def left_out(self, candidate: Candidate) -> Candidate:
        """With a placeholder for each, and without the binary files, in which none could be found."""
        hidden = candidate.edited(Edit(*word[1:], PLACEHOLDER.encode()) for word in self.found_in(candidate))
        return hidden.with_files(dict.fromkeys(binary_files(hidden)))


def binary_files(candidate: Candidate) -> list[str]:
    return [path for path, data in candidate.files.items() if b"\0" in data]


def _texts(sources: Iterable[bytes]) -> set[str]:
    return {word.text for source in sources for word in words_in(source)}


def _values(sources: Iterable[bytes]) -> Iterator[bytes]:
    """The strings in each source, or all of it if it is a value itself."""
    for source in sources:
        yield from re.findall(rb'"((?:\\.|[^"\\\n])*)"', source) or [source.strip()]


def _input_text(original: Candidate) -> Iterator[bytes]:
    settings = original.settings()
    steps = [step for step in settings.get("steps", ()) if isinstance(step, dict)]
    named = [
        *settings.get("files", {}).values(),
        *(p for s in (settings, *steps) for p in s.get("var_files", ())),
    ]
    for path, data in original.files.items():
        if path == settings.get("state") or ".tfstate" in path:
            yield from _json_text(
                data, under=("attributes", "attributes_flat", "value", "private", "lineage")
            )
        elif is_values(path) or path in named or _PRIVATE_FILE.search(path):
            yield data
    yield from _json_text(original.files[SETTINGS], under=("vars", "env", "stdin"))
    yield from (flag.partition("=")[2].encode() for flag in settings.get("var_flags", ()))
    commands = " ".join(step["run"] if isinstance(step, dict) else step for step in settings.get("steps", ()))
    yield from (value.encode() for value in re.findall(r"-var[= ]\S*?=(.*)", commands))


def _json_text(data: bytes, under: tuple[str, ...]) -> Iterator[bytes]:
    """The values below any of these keys, as JSON writes them."""
    with suppress(ValueError, RecursionError):
        yield from (
            json.dumps(v, ensure_ascii=False).encode(errors="replace")
            for v in _leaves(json.loads(data), under)
        )


def _leaves(value: Any, under: tuple[str, ...] | None) -> Iterator[Any]:
    if isinstance(value, dict):
        for key, item in value.items():
            is_marked = key == "default" and "default" in (under or ()) and value.get("sensitive") is True
            is_named = key != "default" and key in (under or ())
            yield from _leaves(item, None if is_marked or is_named or SECRET_NAME.search(key) else under)
    elif isinstance(value, list):
        yield from (leaf for item in value for leaf in _leaves(item, under))
    elif under is None:
        yield value


def _flowing_into_secrets(loaded: Iterable[Configuration]) -> Iterator[bytes]:
    for config in loaded:
        for source in (source for source in secrets_of(config) if isinstance(source, Written)):
            yield config.tree[source.file].data[source.leaf.start : source.leaf.end]


def _sensitive_text(original: Candidate) -> Iterator[bytes]:
    """Private keys; and the strings in a sensitive variable, in `sensitive()`, and under a secret's name."""
    for path, data in original.files.items():
        yield from _PRIVATE_KEY.findall(data)
        if is_json(path):
            yield from _json_text(data, under=("default",))
    for file in HclFile.all_of(original):
        for node in descendants(file.root):
            name, holder = (
                file.header(node)[-1] if node.type in ("attribute", "object_elem", "block") else "",
                None,
            )
            if node.type == "block" and file.header(node)[0] in ("variable", "output"):
                marked = "true" in (file.literal(node, "sensitive"), file.literal(node, "ephemeral"))
                own = file.arguments(node)
                holder = (
                    (own.get("default") or own.get("value")) if marked or SECRET_NAME.search(name) else None
                )
            elif node.type == "function_call" and file.header(node) == ["sensitive"]:
                holder = node
            elif node.type != "block" and SECRET_NAME.search(name):
                holder = value_of(node)
            texts = descendants(holder) if holder else ()
            yield from (
                file.bytes_of(text) for text in texts if text.type in ("template_literal", "numeric_lit")
            )
