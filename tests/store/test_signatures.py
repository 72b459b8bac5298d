import pytest

from tests.store.pgp import CREATED, DAY, ENCRYPT, Key, Signer
from tfmatrix.store.signatures import BadSignature, read_keys, verify

DATA = b"a checksum list\n"


def problem(key: Key, signature: bytes, data: bytes = DATA, **options: bool) -> str | None:
    try:
        verify(data, signature, read_keys(key.armored()), **options)
    except BadSignature as error:
        return str(error)
    return None


def test_a_primary_key_or_its_subkey_may_sign():
    key = Key()
    assert problem(key, key.sign(DATA)) is None
    assert problem(key, key.add_subkey().sign(DATA)) is None


def test_changed_data_does_not_match():
    key = Key()
    assert problem(key, key.add_subkey().sign(DATA), DATA + b"more") == "does not match"


def test_a_strangers_signature_fails_whoever_it_claims_to_be():
    key = Key()
    assert "unknown key" in problem(key, Key().sign(DATA))
    assert problem(key, Key().sign(DATA, posing_as=key)) == "does not match"


@pytest.mark.parametrize("signature", [b"", b"<html>", b"\xc2\x05\x04\x00", Key().armored()], ids=range(4))
def test_what_is_no_signature_fails(signature):
    assert problem(Key(), signature)


def test_a_subkey_counts_only_while_it_was_valid():
    key = Key()
    subkey = key.add_subkey(lifetime=10 * DAY)
    assert problem(key, subkey.sign(DATA, at=CREATED + 9 * DAY)) is None
    assert "not valid" in problem(key, subkey.sign(DATA, at=CREATED + 11 * DAY))
    assert "not valid" in problem(key, subkey.sign(DATA, at=CREATED - DAY))
    assert problem(key, subkey.sign(DATA, at=CREATED + 11 * DAY), expiry=False) is None


def test_a_primary_keys_expiry_covers_its_subkeys():
    key = Key(lifetime=10 * DAY)
    assert "not valid" in problem(key, key.add_subkey().sign(DATA, at=CREATED + 11 * DAY))


def test_a_key_renewed_after_the_signature_counts():
    key = Key(certified_at=CREATED + 100 * DAY)
    subkey = key.add_subkey(lifetime=10 * DAY)
    key.bind(subkey, lifetime=200 * DAY, at=CREATED + 100 * DAY)
    assert problem(key, subkey.sign(DATA, at=CREATED + 50 * DAY)) is None


@pytest.mark.parametrize(
    ("binding", "expected"),
    [
        ({"forger": Signer()}, "does not vouch"),
        ({"flags": ENCRYPT}, "not for signing"),
        ({"consenting": False}, "not for signing"),
    ],
)
def test_a_subkey_must_be_bound_for_signing(binding, expected):
    key = Key()
    assert expected in problem(key, key.add_subkey(**binding).sign(DATA))


@pytest.mark.parametrize("binding", [{"forger": Signer()}, {"lifetime": 1}])
def test_an_unfit_subkey_cannot_pose_as_a_good_one(binding):
    key = Key()
    good, unfit = key.add_subkey(), key.add_subkey(**binding)
    assert problem(key, unfit.sign(DATA, posing_as=good)) == "does not match"
    assert problem(key, unfit.sign(DATA, posing_as=key)) == "does not match"
    assert problem(key, good.sign(DATA)) is None


def test_revocations_count_even_where_expiry_does_not():
    key = Key()
    revoked, other = key.add_subkey(), key.add_subkey()
    key.revoke(revoked)
    assert "revoked subkey" in problem(key, revoked.sign(DATA), expiry=False)
    assert problem(key, other.sign(DATA)) is None
    key.revoke()
    assert "revoked key" in problem(key, other.sign(DATA), expiry=False)


def test_other_peoples_revocations_and_endorsements_change_nothing():
    key = Key()
    subkey = key.add_subkey()
    key.revoke(forger=Signer())
    Key().endorse(key)
    assert problem(key, subkey.sign(DATA)) is None


def test_a_fingerprint_picks_one_primary_key_from_a_file():
    first, second = Key(), Key()
    subkey = first.add_subkey()
    both = first.armored() + second.armored()
    assert [key.fingerprint.upper() for key in read_keys(both, second.fingerprint)] == [second.fingerprint]
    assert read_keys(both, subkey.fingerprint) == []
    assert read_keys(both[:150]) == []
