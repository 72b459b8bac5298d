"""OpenPGP signatures on checksum lists.

rPGP does the mathematics. Which key may sign, and when, is decided here: HashiCorp's renewed key has only
self-signatures newer than most releases, and an expired subkey signed others, so stricter policies fail.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from openpgp.composed import SignedPublicKey, SignedPublicSubKey
    from openpgp.packet import PublicKey, PublicSubkey, Signature


class BadSignature(Exception):
    """Says why, in words that follow "the signature"."""


class UnknownKey(BadSignature):
    """None of the keys at hand made the signature."""


def read_keys(armored: bytes, fingerprint: str | None = None) -> "list[SignedPublicKey]":
    """The keys that can be read; given a primary key's fingerprint, only that one."""
    from openpgp.composed import SignedPublicKey

    marker = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
    keys = []
    # Keys are pasted into registries' forms, and come out with no-break spaces and indents.
    text = "\n".join(line.strip() for line in armored.decode(errors="replace").splitlines())
    for block in text.split(marker)[1:]:
        try:
            keys += SignedPublicKey.from_armor_many(f"{marker}{block}\n")[0]
        except ValueError:
            continue
    return [key for key in keys if fingerprint in (None, key.fingerprint.upper())]


def verify(data: bytes, signature: bytes, keys: "Sequence[SignedPublicKey]", *, expiry: bool = True) -> None:
    """Raise unless one of `keys` made the detached `signature` while it was valid."""
    from openpgp.composed import DetachedSignature

    try:
        detached = DetachedSignature.from_bytes(signature)
    except ValueError:
        raise BadSignature("cannot be read") from None
    made = detached.signature
    if made.typ() not in ("binary", "text") or made.hash_alg() == "md5":
        raise BadSignature("is of a kind that cannot vouch for a file")
    problem = None
    for key in keys:
        subkeys = [subkey for subkey in key.public_subkeys if _names(made, subkey.key)]
        if not subkeys and not _names(made, key.primary_key):
            continue
        # rPGP tries only the keys that a signature names, so all of those must be fit to sign.
        faults = [_primary_fault(key, made, expiry), *(_subkey_fault(key, s, made, expiry) for s in subkeys)]
        if fault := next(filter(None, faults), None):
            problem = fault
        elif _holds(detached.verify, key, data):
            return
        else:
            problem = "does not match"
    if problem:
        raise BadSignature(problem)
    issuer = next(iter([*made.issuer_fingerprint(), *made.issuer_key_id()]), "it names none")
    raise UnknownKey(f"was made by an unknown key ({issuer.upper()})")


def _primary_fault(key: "SignedPublicKey", made: "Signature", expiry: bool) -> str | None:
    primary, details = key.primary_key, key.details
    if any(_holds(revocation.verify_key, primary) for revocation in details.revocation_signatures):
        return "was made by a revoked key"
    certifications = [signature for user in details.users for signature in user.signatures]
    own = [s for s in certifications if _names(s, primary) and s.typ() != "cert-revocation"]
    if expiry and own and not _in_time(made, primary, _newest(own)):
        return "was made while its key was not valid"
    return None


def _subkey_fault(
    key: "SignedPublicKey", subkey: "SignedPublicSubKey", made: "Signature", expiry: bool
) -> str | None:
    genuine = [s for s in subkey.signatures if _holds(s.verify_subkey_binding, key.primary_key, subkey.key)]
    if any(signature.typ() == "subkey-revocation" for signature in genuine):
        return "was made by a revoked subkey"
    if not genuine:
        return "was made by a subkey that its key does not vouch for"
    binding = _newest(genuine)
    consent = binding.embedded_signature()
    if not (
        binding.key_flags().sign
        and consent
        and _holds(consent.verify_primary_key_binding, subkey.key, key.primary_key)
    ):
        return "was made by a subkey that is not for signing"
    if expiry and not _in_time(made, subkey.key, binding):
        return "was made while its subkey was not valid"
    return None


def _names(signature: "Signature", key: "PublicKey | PublicSubkey") -> bool:
    return key.key_id in signature.issuer_key_id() or key.fingerprint in signature.issuer_fingerprint()


def _newest(signatures: "Sequence[Signature]") -> "Signature":
    return max(signatures, key=lambda signature: signature.created() or 0)


def _in_time(made: "Signature", key: "PublicKey | PublicSubkey", self_signature: "Signature") -> bool:
    age, lifetime = (made.created() or 0) - key.created_at, self_signature.key_expiration_time()
    return age >= 0 and (not lifetime or age < lifetime)


def _holds(check: Callable[..., None], *arguments: object) -> bool:
    try:
        check(*arguments)
    except ValueError:
        return False
    return True
