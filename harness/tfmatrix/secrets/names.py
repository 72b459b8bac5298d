"""What counts as a secret by its name or its look, where nothing marks it."""

import posixpath
import re
from functools import lru_cache

_NAME = re.compile(
    r"(?i)(?:^|_)(?:passwords?|passwd|passphrase|secrets?|token|credentials?|authorization|sensitive_\w+"
    r"|(?:private|secret|access|api)_?key(?:_pem|_openssh)?|secret_(?:string|value)|connection_string)$"
    r"|_(?:pass|pwd|pat)$|password$"
)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[-. ]")
_TYPE = re.compile("password|secret|private_key|access_key|token|random_bytes")
_FILE = re.compile(r"^\.env|\.(env|key|p12|pfx)$|^id_(rsa|dsa|ecdsa|ed25519)$")
_MARKING = re.compile(r"""\b(sensitive|ephemeral)"?[ \t]*[=:(]""")
# A private key, or a password in an address or a connection string.
SECRET_TEXT = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY|://[^/\s:@]*:[^/\s@$%]+@|(?i:\b(?:password|pwd)=[^\s;&$%\"]+)"
)
# An entry with a written value, in YAML, JSON, INI or a shell script.
_ENTRY = re.compile(
    r"""(?m)(?:^[ \t-]*(?:export )?|[{,]\s*)["']?([\w.-]+)["']?[ \t]*(?::[ \t]|:(?=")|=)"""
    r"""[ \t]*["']?(?!true\b|false\b|null\b)[^\s"'$%{\[]"""
)
_TABLE_HEADER = re.compile(r'"?[\w .-]+"?(,"?[\w .-]+"?)+\r?\n')


@lru_cache(maxsize=1 << 16)
def is_secret_name(name: str) -> bool:
    """Whether a variable, a key or an argument is called like `password`, `db.apiKey` or `api-token`."""
    return bool(_NAME.search(_WORD_BREAK.sub("_", name)))


def secret_names_in(text: str) -> set[str]:
    """The names like a secret's in a text. One may follow an escaped line break."""
    words = re.findall(r"[\w.-]+", text) + re.findall(r"\\n([\w.-]+)", text)
    return set(filter(is_secret_name, set(words)))


def columns_of(text: str) -> list[str]:
    """The names in the first line of a text, if it is comma-separated values."""
    header = _TABLE_HEADER.match(text)
    return [name.strip('" ') for name in header[0].rstrip().split(",")] if header else []


def is_secret_document(text: str) -> bool:
    """Whether a text is a document, such as a chart's values, with an entry named like a secret."""
    if "\n" not in text and not text.startswith(("{", "[")):
        return False
    names = [*_ENTRY.findall(text), *columns_of(text)]
    return any(map(is_secret_name, names))


def is_secret_environment(name: str) -> bool:
    return name.startswith("TF_TOKEN_") or is_secret_name(name)


def is_secret_type(resource_type: str) -> bool:
    return bool(_TYPE.search(resource_type))


def is_secret_file(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(_FILE.search(name)) or is_secret_name(posixpath.splitext(name)[0])


def may_hold_a_secret(data: bytes) -> bool:
    """Whether a text of any format assigns to a secret's name, marks one, or seems to hold one."""
    text = data.decode(errors="replace")
    assigned = re.findall(r"""([\w.-]+)["']?[ \t]*[=:{]""", text)
    return any(map(is_secret_name, assigned)) or bool(SECRET_TEXT.search(text) or _MARKING.search(text))
