"""The vendors' signing keys: pinned by fingerprint, fetched at first use, kept in the store."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tfmatrix.errors import Fatal
from tfmatrix.store.http import Http
from tfmatrix.store.signatures import BadSignature, read_keys, verify
from tfmatrix.store.source import NoAnswer, Rejected
from tfmatrix.store.urls import without_secrets

# After this long a kept key is fetched again, so that a revocation is noticed.
_FRESH_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Vendor:
    fingerprint: str  # of the primary key
    key_url: str
    key_variable: str


class VendorKey:
    def __init__(self, vendor: Vendor, mirror: str | None, folder: Path, http: Http) -> None:
        self._vendor = vendor
        self._mirrored = mirror is not None
        self._url = f"{mirror}/{vendor.key_url.rpartition('/')[2]}" if mirror else vendor.key_url
        self._kept = folder / f"{vendor.fingerprint}.asc"
        self._http = http

    def verify(self, name: str, data: bytes, signatures: Sequence[bytes]) -> None:
        """Raise Rejected unless one of the `signatures` on the file `name` is good."""
        if path := os.environ.get(self._vendor.key_variable):
            pinned = None if self._mirrored else self._vendor.fingerprint
            problem = _problem(data, signatures, self._users_key(Path(path), pinned), pinned)
        else:
            problem = self._problem_with_vendors_key(data, signatures)
        if problem:
            raise Rejected(f"the signature on {name} {problem}")

    def _problem_with_vendors_key(self, data: bytes, signatures: Sequence[bytes]) -> str | None:
        pinned = self._vendor.fingerprint
        kept, age = self._kept_key()
        problem = _problem(data, signatures, kept, pinned)
        if problem or age > _FRESH_SECONDS:
            try:
                return _problem(data, signatures, self._fetch(), pinned)
            except (NoAnswer, Rejected):
                if not kept:
                    raise
        return problem

    def _kept_key(self) -> tuple[bytes, float]:
        with suppress(OSError):
            if read_keys(armored := self._kept.read_bytes(), self._vendor.fingerprint):
                return armored, time.time() - self._kept.stat().st_mtime
        return b"", 0

    def _fetch(self) -> bytes:
        reply = self._http.get(self._url, absent=(403, 404) if self._mirrored else ())
        if not reply or not read_keys(reply.body, self._vendor.fingerprint):
            raise Rejected(
                f"{without_secrets(self._url)} does not hold the key {self._vendor.fingerprint}. "
                f"Set {self._vendor.key_variable} to a file that holds the signing key"
            )
        self._kept.parent.mkdir(parents=True, exist_ok=True)
        self._kept.write_bytes(reply.body)  # a torn copy reads as no key, and is fetched again
        return reply.body

    def _users_key(self, path: Path, pinned: str | None) -> bytes:
        named = f"{self._vendor.key_variable} names {path}, which"
        next_step = "Set it to a file that holds the public signing key in ASCII armour."
        try:
            armored = path.expanduser().read_bytes()
        except OSError as error:
            raise Fatal(f"{named} cannot be read: {error.strerror}.", next_step) from error
        if not read_keys(armored):
            raise Fatal(f"{named} holds no key.", next_step)
        if not read_keys(armored, pinned):
            raise Fatal(
                f"{named} does not hold the vendor's key {pinned}.",
                "Another key is trusted only for a replaced base address: set that too, or unset the key.",
            )
        return armored


def _problem(data: bytes, signatures: Sequence[bytes], armored: bytes, pinned: str | None) -> str | None:
    keys, problems = read_keys(armored, pinned), []
    for signature in signatures:
        try:
            verify(data, signature, keys)
        except BadSignature as error:
            problems.append(str(error))
        else:
            return None
    return problems[0] if problems else "is missing"
