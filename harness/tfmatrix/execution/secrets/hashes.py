"""A cell's published hashes, against which no guess at a secret can be tried."""

import hmac
import os
import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_state_path

from tfmatrix.execution.secrets.finding import CellSecrets
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.steps import hashed

KEY_VARIABLE = "TFMATRIX_HASH_KEY"


def case_hash(cell: Cell, found: CellSecrets) -> str:
    """The same on every machine, whatever the secrets are. The text of case.yaml may hold some."""
    if not found.are_given:
        return cell.case_hash
    steps = found.replaced("blank").steps
    parts = (f"{s.command} {s.stdin} {s.inputs.digest} {s.target.config.digest}" for s in steps)
    return hashed(*parts)


def fingerprint(cell: Cell, found: CellSecrets | None = None) -> str:
    """It changes with a secret, as `--changed` needs, so it takes a key that is never published."""
    if not (found or CellSecrets(cell)).are_given:
        return cell.fingerprint
    key = os.environb.get(KEY_VARIABLE.encode()) or _own_key(user_state_path("tfmatrix"))
    return hmac.new(key, cell.fingerprint.encode(), "sha256").hexdigest()


@cache
def _own_key(folder: Path) -> bytes:
    """The user's, made at first use. Where it cannot be kept, cells with secrets always count as changed."""
    key, path = secrets.token_hex(32).encode(), folder / "hash-key"
    draft = path.with_suffix(f".{secrets.token_hex(8)}")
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
