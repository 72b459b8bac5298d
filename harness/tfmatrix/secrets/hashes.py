"""A cell's published hashes, against which no guess at a secret can be tried."""

import hmac
import os
import secrets
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_state_path

from tfmatrix.matrix.cells import Cell
from tfmatrix.model.steps import hashed
from tfmatrix.secrets.finding import CellSecrets
from tfmatrix.secrets.flow import modules_of

KEY_VARIABLE = "TFMATRIX_HASH_KEY"


def case_hash(cell: Cell, found: CellSecrets) -> str:
    """The same on every machine, whatever the secrets are. case.yaml and the other files may hold some."""
    if not found.may_be_near:
        return cell.case_hash
    blank = found.replaced("blank")
    sources = (module.files for target in blank.targets for module in modules_of(target.config).values())
    return hashed(*(f"{s.command} {s.stdin} {s.inputs.digest}" for s in blank.steps), *map(repr, sources))


def fingerprint(cell: Cell, found: CellSecrets | None = None) -> str:
    """It changes with a secret, as `--changed` needs, so it takes a key that is never published."""
    if not (found or CellSecrets(cell)).may_be_near:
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
