"""A cell's published hashes, against which no guess at a secret can be tried."""

import hmac
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from secrets import token_hex

from platformdirs import user_state_path

from tfmatrix.hcl.file_kinds import is_like_variable_file
from tfmatrix.hcl.graph import graph_of
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.steps import hashed
from tfmatrix.secrets.finding import Secrets

KEY_VARIABLE = "TFMATRIX_HASH_KEY"


def case_hash(found: Secrets) -> str:
    """The hash of a cell's files and inputs. It is the same on every machine, whatever the secrets are."""
    if not _may_lie_near_a_secret(found):
        return found.cell.case_hash
    blank = found.replaced(found.decoy("blank"))
    sources = (m.files for target in blank.targets for m in graph_of(target.config).modules.values())
    return hashed(*(f"{s.command} {s.stdin} {s.inputs.digest}" for s in blank.steps), *map(repr, sources))


def fingerprint(found: Secrets) -> str:
    """The hash of all that a result depends on. It changes with a secret, so it then takes a private key."""
    return _keyed(found.cell) if _may_lie_near_a_secret(found) else found.cell.fingerprint


def fingerprints(cell: Cell) -> tuple[str, str]:
    """Both hashes that a result of this very cell may have."""
    return cell.fingerprint, _keyed(cell)


def _keyed(cell: Cell) -> str:
    key = os.environb.get(KEY_VARIABLE.encode()) or _own_key(user_state_path("tfmatrix"))
    return hmac.new(key, cell.fingerprint.encode(), "sha256").hexdigest()


def _may_lie_near_a_secret(found: Secrets) -> bool:
    """Whether its folder may hold one: for another variant, or in a module's variable files."""
    cell = found.cell
    if cell.hides == "nothing":
        return False
    paths = () if cell.case.digest else (path for target in cell.targets for path in target.config.tree)
    return found.are_declared or found.are_given or any(is_like_variable_file(path) for path in paths)


@cache
def _own_key(folder: Path) -> bytes:
    """The user's key, made at first use.

    Where it cannot be kept, cells with secrets always count as changed.
    """
    key, path = token_hex(32).encode(), folder / "hash-key"
    draft = path.with_suffix(f".{token_hex(8)}")
    with suppress(OSError):
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            draft.touch(0o600)
            draft.write_bytes(key)
            with suppress(FileExistsError):  # another run was first
                path.hardlink_to(draft)
            draft.unlink()
        return path.read_bytes() or key
    return key
