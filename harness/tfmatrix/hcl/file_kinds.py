"""What an engine takes a file for, by its name."""

import posixpath
import re
from collections.abc import Iterable

_CONFIG = re.compile(r"(?![.#])(.*)\.(tf|tofu)(\.json)?")
_OVERRIDE = re.compile(r"(^|[/_])override\.(tf|tofu)(\.json)?$")
_TEST_OR_QUERY = re.compile(r"\.(?:tf|tofu)(test|mock|query)\.(?:hcl|json)$")
_VARIABLES = re.compile(r"\.tfvars(\.json)?$")
_LOADED_UNASKED = re.compile(r"(terraform|.*\.auto)\.tfvars(\.json)?")
_SAMPLE_VARIABLES = re.compile(r".*\.tfvars\.(example|sample|dist|template)|(example|sample)s?\.tfvars")
_STATE = re.compile(r"\.tfstate(\.|$)")


def is_config(path: str) -> bool:
    """Whether it is a module's own file, for either engine."""
    return bool(_CONFIG.fullmatch(posixpath.basename(path)))


def is_tofu_config(path: str) -> bool:
    return path.endswith((".tofu", ".tofu.json"))


def is_override(path: str) -> bool:
    return bool(_OVERRIDE.search(path))


def is_test(path: str) -> bool:
    """Whether it holds `run` blocks."""
    return _special_kind(path) == "test"


def is_test_or_mock(path: str) -> bool:
    return _special_kind(path) in ("test", "mock")


def is_code(path: str) -> bool:
    """Whether an engine evaluates it: a module's file, a test, a mock or a query."""
    return is_config(path) or _special_kind(path) is not None


def is_variable_file(path: str) -> bool:
    return bool(_VARIABLES.search(path))


def is_like_variable_file(path: str) -> bool:
    """Whether it is a variable file, or a sample or a backup of one."""
    return ".tfvars" in path


def is_loaded_unasked(path: str) -> bool:
    """Whether it is a variable file that an engine reads without -var-file."""
    return bool(_LOADED_UNASKED.fullmatch(posixpath.basename(path)))


def is_sample_variable_file(path: str) -> bool:
    return bool(_SAMPLE_VARIABLES.fullmatch(posixpath.basename(path)))


def is_state(path: str) -> bool:
    """Whether it is a state, or the backup of one."""
    return bool(_STATE.search(path))


def is_json(path: str) -> bool:
    return path.endswith((".json", ".tfstate"))


def is_hcl(path: str) -> bool:
    """Whether it is code or a variable file, in the native syntax."""
    return not is_json(path) and (is_code(path) or is_variable_file(path))


def config_names(names: Iterable[str], *, with_tofu: bool) -> list[str]:
    """The files of a folder that an engine reads, overrides last. For OpenTofu, `x.tofu` hides `x.tf`."""
    chosen = {}
    for name in sorted(names):
        match = _CONFIG.fullmatch(name)
        if match and (with_tofu or match[2] == "tf"):
            chosen[match[1], match[3]] = name
    return sorted(chosen.values(), key=is_override)


def _special_kind(path: str) -> str | None:
    match = _TEST_OR_QUERY.search(path)
    return match[1] if match else None
