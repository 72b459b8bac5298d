"""The author's own words in a candidate: names, the text of strings, numbers and file names."""

import json
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from string import ascii_lowercase
from typing import NamedTuple

from tfmatrix.engine.commands import Command, read_arguments
from tfmatrix.hcl.edits import Edit, spliced
from tfmatrix.hcl.file_kinds import is_hcl, is_variable_file
from tfmatrix.hcl.modules import MODULE_SETTINGS
from tfmatrix.hcl.syntax import HclFile, Node, descendants, members
from tfmatrix.shrink.candidate import SETTINGS, Candidate
from tfmatrix.shrink.choices import Choice, Offer, by_key, edits
from tfmatrix.shrink.goal import NEUTRAL

_WORD = re.compile(
    rb"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|%[-+#0-9.]*[a-z]|TF_VAR_|([\w\x80-\xff]+(?:-[\w\x80-\xff]+)*)"
)
# Words of the language, of file names, of steps and of a state's format.
KEYWORDS = frozenset(
    """var local module data ephemeral each count self path terraform run output resource variable locals
    provider true false null string number bool any list map set object tuple optional for in if else
    endif endfor main tf tofu tfvars auto json hcl yaml tftest tofutest tftpl tpl txt tests override inputs
    state tfstate init validate plan apply destroy test console import show fmt dir
    version resources instances attributes mode managed type name schema_version
    registry io hashicorp builtin""".split()  # noqa: SIM905
)
_THIRD_PARTY_SOURCE = re.compile(rb'\bsource\s*=\s*"(?!hashicorp/)([^"]*)"')
_INPUT_SETTINGS = ("vars", "var_flags", "env", "stubs", "replies", "files", "stdin")
_NAMING_BLOCKS = ("locals", "module", "variables")
_NAMED_BLOCKS = ("variable", "output", "module", "resource", "data", "ephemeral", "check", "run")
_TEXTS = ("identifier", "template_literal", "numeric_lit", "comment", "heredoc_identifier", "ERROR")
_OWN_ROOTS = ("var", "local", "module", "output", "run")


class Word(NamedTuple):
    """One place where a word stands."""

    text: str
    path: str
    start: int
    end: int


def words_in(data: bytes, path: str = "", start: int = 0, end: int | None = None) -> Iterator[Word]:
    for match in _WORD.finditer(data, start, len(data) if end is None else end):
        if match[1]:
            yield Word(match[1].decode(errors="surrogateescape"), path, *match.span())


def own_words(candidate: Candidate) -> dict[str, list[Word]]:
    """Each word that is not yet neutral, with the places where it could be changed."""
    found: dict[str, list[Word]] = {}
    for path, data in sorted(candidate.files.items()):
        if path == SETTINGS:
            continue
        is_text = not is_hcl(path) and b"\0" not in data
        for word in (
            _of_hcl(HclFile(path, data)) if is_hcl(path) else words_in(data if is_text else b"", path)
        ):
            found.setdefault(word.text, []).append(word)
        for word in words_in(_encoded(path)):
            found.setdefault(word.text, [])
    settings = candidate.settings()
    parts = [settings, *(step for step in settings.get("steps", ()) if isinstance(step, dict))]
    inputs = [part.get(key) for part in parts for key in _INPUT_SETTINGS]
    inputs += [
        _own_arguments(step["run"] if isinstance(step, dict) else step) for step in settings.get("steps", ())
    ]
    for word in words_in(json.dumps(inputs, ensure_ascii=False).encode()):
        found.setdefault(word.text, [])
    for word in words_in(candidate.files[SETTINGS], SETTINGS):
        if word.text in found and not any(word.text in part for part in parts):
            found[word.text].append(word)
    # A state, a stub or a step names types and providers too.
    types = [
        name
        for file in candidate.hcl_files()
        for b in file.blocks("resource", "data")
        for name in file.header(b)[1:2]
    ]
    fixed = KEYWORDS | {*types, *(name.partition("_")[0] for name in types)}
    return {text: own for text, own in found.items() if text not in fixed and not NEUTRAL.fullmatch(text)}


def fixed_names(candidate: Candidate) -> list[str]:
    """The names that stand where the language or a provider chooses them. A mistaken one is the author's."""
    own, names = own_words(candidate), []
    for file in candidate.hcl_files():
        for node in (node for node in descendants(file.root) if node.type in _TEXTS):
            names += [word.text for word in _words_of(file, node) if not word.text[0].isdigit()]
    return [n for n in dict.fromkeys(names) if not (n in own or n in KEYWORDS or NEUTRAL.fullmatch(n))]


def words_left(candidate: Candidate, unknown: Collection[str]) -> list[str]:
    """Every word that may be the author's. `unknown` has the fixed names that no program spells."""
    left = dict.fromkeys([*own_words(candidate), *(n for n in fixed_names(candidate) if n in unknown)])
    for file in candidate.hcl_files():
        # A provider's address may name a company, even if some program spells that word too.
        for address in _THIRD_PARTY_SOURCE.findall(b"\n".join(map(file.bytes_of, file.blocks("terraform")))):
            left |= {word.text: None for word in words_in(address) if not NEUTRAL.fullmatch(word.text)}
        # A name of the author's may be spelt like a keyword, which no pass changes.
        declared = [file.header(node) for node in members(file.root) if node.type == "block"]
        left |= {
            header[-1]: None for header in declared if header[0] in _NAMED_BLOCKS and header[-1] in KEYWORDS
        }
        left |= {
            name: None
            for block in file.blocks("locals")
            for name in file.arguments(block)
            if name in KEYWORDS
        }
    return list(left)


def _own_arguments(command: str) -> list[str]:
    """What a step's author wrote after the command and its flags' names."""
    try:
        arguments = Command.parse(tuple(shlex.split(command))).arguments
    except ValueError:
        return [command]
    return [argument.value for argument in read_arguments(arguments)]


def quotable_words(candidate: Candidate) -> frozenset[str]:
    """What a message may quote of the author's: a string's words are theirs even if they are keywords."""
    files = candidate.hcl_files()
    texts = [f.text(node) for f in files for node in descendants(f.root) if node.type == "template_literal"]
    in_strings = KEYWORDS.intersection(re.findall(r"\w+", " ".join(texts)))
    return in_strings.union(re.findall(r"\w+", " ".join(own_words(candidate))))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _of_hcl(file: HclFile) -> Iterator[Word]:
    for node in descendants(file.root):
        if node.type in _TEXTS and not _is_fixed(file, node):
            yield from _words_of(file, node)


def _words_of(file: HclFile, node: Node) -> Iterator[Word]:
    words = words_in(file.source, file.path, node.start_byte, node.end_byte)
    return (word for word in words if word.text not in ("EOT", "EOF"))


def _is_fixed(file: HclFile, node: Node) -> bool:
    """Whether the language or a provider chose this word."""
    parent, around = node.parent, file.enclosing(node)
    if parent is None:
        return False
    if around[:1] == [["terraform"]] and not any(header[0] in ("backend", "cloud") for header in around):
        return True
    if parent.type == "string_lit" and parent.parent and parent.parent.type == "block":
        node, parent = parent, parent.parent
    if parent.type == "block":
        labels = [child for child in parent.children if child.type in ("identifier", "string_lit")]
        is_type = around[-1][0] in ("provider", "dynamic", "provisioner", "backend", "mock_provider")
        return is_type or node == labels[0] or node != labels[-1]
    if parent.type == "attribute":
        inner = around[-1][0] if around else "locals" if is_variable_file(file.path) else ""
        return inner not in _NAMING_BLOCKS or (inner == "module" and file.text(node) in MODULE_SETTINGS)
    if parent.type == "variable_expr":
        after = parent.next_sibling
        is_iterator = any(header == ["dynamic", file.text(node)] for header in around)
        is_resource = after and after.type == "get_attr" and file.text(node) not in file.loop_variables
        return is_iterator or bool(is_resource)
    if parent.type == "get_attr":
        return _is_fixed_attribute(file, parent)
    return parent.type == "function_call"


def _is_fixed_attribute(file: HclFile, node: Node) -> bool:
    position, first = 1, node.prev_sibling
    while first and first.type in ("get_attr", "index", "splat"):
        position, first = position + (first.type == "get_attr"), first.prev_sibling
    if not first or first.type != "variable_expr" or (root := file.text(first)) in _OWN_ROOTS:
        return False
    if root in ("data", "ephemeral"):
        return position != 2
    if root in ("each", "count", "path", "terraform") or ["dynamic", root] in file.enclosing(node):
        return position == 1
    # After a resource's name comes its provider's attribute, and then perhaps the key of a map.
    return position == (1 if root == "self" else 2) and root not in file.loop_variables


def _free_names(candidate: Candidate) -> Iterator[str]:
    text = b" ".join([*candidate.files.values(), *map(_encoded, candidate.files)])
    taken = {word.text for word in words_in(text)}
    names = (f"{letter}{number or ''}" for number in count() for letter in ascii_lowercase)
    return (name for name in names if name not in taken)


def neutral_strings(base: Candidate) -> Offer:
    """Put one letter in place of each string of several words."""
    names, found = _free_names(base), []
    letters: dict[bytes, bytes] = {}
    for file in base.hcl_files():
        for node in (node for node in descendants(file.root) if node.type == "string_lit"):
            text = file.bytes_of(node)
            is_own = node.parent and node.parent.type != "block" and not _is_fixed(file, node)
            if is_own and not text.startswith(b'".') and not re.fullmatch(rb'"[\w-]*"', text):
                letter = letters.get(text) or letters.setdefault(text, f'"{next(names)}"'.encode())
                found.append((("string", text), "", file.replacing(node, letter)))
    return edits(base, by_key(found))


def neutral_words(base: Candidate, *, same_shape: bool) -> Offer:
    """Change each word wherever it stands: to a letter, or else to as many x and 1 as it had characters."""
    names, found = _free_names(base), own_words(base)

    def neutral(text: str) -> str:
        if same_shape:
            return re.sub(r"[^X1_-]", "x", re.sub("[A-Z]", "X", re.sub("[0-9]", "1", text)))
        return "1" if text.isdigit() else next(names)

    def build(chosen: Sequence[Choice]) -> Candidate:
        new = {choice.name: _encoded(choice.change) for choice in chosen}
        changed = base.edited(Edit(*word[1:], new[text]) for text in new for word in found[text])
        return Candidate({_renamed(path, new): data for path, data in changed.files.items()})

    return Offer([[Choice(("word", same_shape, text), neutral(text), text) for text in found]], build)


def _renamed(path: str, new: dict[str, bytes]) -> str:
    changes = [Edit(*word[1:], new[word.text]) for word in words_in(_encoded(path)) if word.text in new]
    renamed = spliced(_encoded(path), changes).decode(errors="surrogateescape")
    return path if path == SETTINGS else renamed
