"""Makes OpenPGP keys and signatures (RFC 9580, version 4, Ed25519), faulty ones included.

It shares no code with the library that checks them.
"""

import base64
import hashlib
import struct

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

DAY = 24 * 3600
CREATED = 1_600_000_000
CERTIFY, SIGN, ENCRYPT = 1, 2, 12
_EDDSA, _SHA256 = 22, 8
_CURVE = bytes.fromhex("092b06010401da470f01")


def _packet(tag: int, body: bytes) -> bytes:
    return struct.pack(">BBI", 0xC0 | tag, 255, len(body)) + body


def _subpacket(kind: int, body: bytes) -> bytes:
    return struct.pack(">BIB", 255, len(body) + 1, kind) + body


def _number(octets: bytes) -> bytes:
    return struct.pack(">H", int.from_bytes(octets).bit_length()) + octets.lstrip(b"\0")


def _terms(flags: int, lifetime: int) -> bytes:
    return _subpacket(27, bytes([flags])) + (_subpacket(9, struct.pack(">I", lifetime)) if lifetime else b"")


class Signer:
    def __init__(self) -> None:
        self._secret = Ed25519PrivateKey.generate()
        point = _number(b"\x40" + self._secret.public_key().public_bytes_raw())
        self.body = struct.pack(">BIB", 4, CREATED, _EDDSA) + _CURVE + point
        self.hashed_form = struct.pack(">BH", 0x99, len(self.body)) + self.body
        self.fingerprint = hashlib.sha1(self.hashed_form).hexdigest().upper()

    def sign(self, data: bytes, *, at: int = CREATED + DAY, posing_as: "Signer | None" = None) -> bytes:
        return _packet(2, (self.signature(0, data, at=at, posing_as=posing_as)))

    def signature(
        self,
        kind: int,
        data: bytes,
        terms: bytes = b"",
        *,
        at: int = CREATED,
        posing_as: "Signer | None" = None,
    ) -> bytes:
        issuer = bytes.fromhex((posing_as or self).fingerprint)[-8:]
        subpackets = _subpacket(2, struct.pack(">I", at)) + _subpacket(16, issuer) + terms
        head = struct.pack(">BBBBH", 4, kind, _EDDSA, _SHA256, len(subpackets)) + subpackets
        digest = hashlib.sha256(data + head + struct.pack(">BBI", 4, 255, len(head))).digest()
        signed = self._secret.sign(digest)
        return head + b"\0\0" + digest[:2] + _number(signed[:32]) + _number(signed[32:])


class Key(Signer):
    def __init__(self, *, lifetime: int = 0, certified_at: int = CREATED) -> None:
        super().__init__()
        name = b"Test vendor"
        self._named = self.hashed_form + struct.pack(">BI", 0xB4, len(name)) + name
        certification = self.signature(0x13, self._named, _terms(CERTIFY | SIGN, lifetime), at=certified_at)
        self._user = _packet(13, name) + _packet(2, certification)
        self._revocation = b""
        self._subkeys: dict[Signer, bytes] = {}

    def add_subkey(self, subkey: Signer | None = None, **binding: object) -> Signer:
        subkey = subkey or Signer()
        self._subkeys[subkey] = _packet(14, subkey.body)
        self.bind(subkey, **binding)
        return subkey

    def bind(
        self,
        subkey: Signer,
        *,
        lifetime: int = 0,
        at: int = CREATED,
        flags: int = SIGN,
        consenting: bool = True,
        forger: Signer | None = None,
    ) -> None:
        pair = self.hashed_form + subkey.hashed_form
        consent = _subpacket(32, subkey.signature(0x19, pair)) if consenting else b""
        binding = (forger or self).signature(
            0x18, pair, _terms(flags, lifetime) + consent, at=at, posing_as=self
        )
        self._subkeys[subkey] += _packet(2, binding)

    def endorse(self, other: "Key") -> None:
        other._user += _packet(2, self.signature(0x10, other._named))

    def revoke(self, subkey: Signer | None = None, *, forger: Signer | None = None) -> None:
        signer = forger or self
        if subkey:
            pair = self.hashed_form + subkey.hashed_form
            self._subkeys[subkey] += _packet(2, signer.signature(0x28, pair, posing_as=self))
        else:
            self._revocation = _packet(2, signer.signature(0x20, self.hashed_form, posing_as=self))

    def armored(self) -> bytes:
        packets = _packet(6, self.body) + self._revocation + self._user + b"".join(self._subkeys.values())
        edge = b"-----%s PGP PUBLIC KEY BLOCK-----\n"
        return edge % b"BEGIN" + b"\n" + base64.encodebytes(packets) + edge % b"END"
