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
    """Who signs releases, and where their key is published."""

    fingerprint: str  # of the primary key
    key_url: str
    key_variable: str
    second_key_url: str | None = None  # where else the vendor publishes it


class VendorKey:
    """Checks signatures with one vendor's key."""

    def __init__(self, vendor: Vendor, mirror: str | None, folder: Path, http: Http) -> None:
        self._vendor = vendor
        self._mirrored = mirror is not None
        self._url = f"{mirror}/{vendor.key_url.rpartition('/')[2]}" if mirror else vendor.key_url
        self._kept = folder / f"{vendor.fingerprint}.tfmatrix.asc"
        self._found = folder / f"{vendor.fingerprint}.asc"  # release 0.1.0's, or the user's: only read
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
                return _problem(data, signatures, self._keep(self._fetch(self._url)), pinned)
            except NoAnswer as error:
                if not kept and not self._second_copy_verifies(data, signatures):
                    raise self._unobtainable(error) from error
        return problem if kept else None

    def _second_copy_verifies(self, data: bytes, signatures: Sequence[bytes]) -> bool:
        """That copy may be out of date, so it can vouch for a release but not condemn one."""
        if self._vendor.second_key_url and not self._mirrored:
            with suppress(NoAnswer):
                armored = self._fetch(self._vendor.second_key_url)
                if not _problem(data, signatures, armored, self._vendor.fingerprint):
                    self._keep(armored)
                    return True
        return False

    def _unobtainable(self, error: NoAnswer) -> Rejected:
        """Not a `NoAnswer`, after which the next source would give another build of the release."""
        return Rejected(
            f"the signing key {self._vendor.fingerprint} could not be had ({error}), so nothing can be "
            f"verified. Save {self._vendor.key_url} with a browser and set {self._vendor.key_variable} to "
            "that file, or choose conda-forge's own builds with TFMATRIX_SOURCES=conda-forge"
        )

    def _kept_key(self) -> tuple[bytes, float]:
        for file in (self._kept, self._found):
            with suppress(OSError):
                if read_keys(armored := file.read_bytes(), self._vendor.fingerprint):
                    return armored, time.time() - file.stat().st_mtime
        return b"", 0

    def _fetch(self, url: str) -> bytes:
        reply = self._http.get(url, absent=(403, 404))
        if not reply or not read_keys(reply.body, self._vendor.fingerprint):
            raise NoAnswer(f"{without_secrets(url)} does not give it")
        return reply.body

    def _keep(self, armored: bytes) -> bytes:
        self._kept.parent.mkdir(parents=True, exist_ok=True)
        self._kept.write_bytes(armored)  # a torn copy reads as no key, and is fetched again
        return armored

    def _users_key(self, path: Path, pinned: str | None) -> bytes:
        armored = key_file(self._vendor.key_variable, path)
        if not read_keys(armored, pinned):
            raise Fatal(
                f"{self._vendor.key_variable} names {path}, which does not hold the vendor's key {pinned}.",
                "Another key is trusted only for a replaced base address: set that too, or unset the key.",
            )
        return armored


def key_file(variable: str, path: Path) -> bytes:
    """The keys in the file that an environment variable names."""
    next_step = "Set it to a file that holds the public signing key in ASCII armour."
    try:
        armored = path.expanduser().read_bytes()
    except OSError as error:
        raise Fatal(f"{variable} names {path}, which cannot be read: {error.strerror}.", next_step) from error
    if not read_keys(armored):
        raise Fatal(f"{variable} names {path}, which holds no key.", next_step)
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
