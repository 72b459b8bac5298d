"""Decoys differ from what they replace, and keep its format. No engine runs."""

import base64
import ipaddress
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfmatrix.hcl.syntax import is_valid_hcl
from tfmatrix.secrets.decoys import Decoy
from tfmatrix.secrets.names import is_secret_name
from tfmatrix.secrets.rewriting import in_variable_file
from tfmatrix.secrets.states import in_state
from tfmatrix.secrets.words import shared_with

KINDS = st.sampled_from(["unlike", "alike"])
TEXT = st.text('abcXYZ019 é"\\\n${}%:,-', min_size=1)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", min_size=1), inner, max_size=3)
    ),
    max_leaves=6,
)


def whole(_name, _text):
    return [None]


@given(TEXT)
def test_the_first_decoy_shares_neither_length_nor_first_letter(text):
    decoy = Decoy("unlike").word(text)
    assert len(decoy) != len(text)
    assert decoy[0] != text[0].lower()


@given(TEXT)
def test_the_second_changes_every_letter_and_digit_and_nothing_else(text):
    for real, decoy in zip(text, Decoy("alike").word(text), strict=True):
        assert (real != decoy) == real.isalnum()


@given(KINDS, st.datetimes(timezones=st.just(UTC)), st.sampled_from(["Z", "+00:00"]))
def test_a_time_stays_one_and_shares_no_field(kind, real, zone):
    decoy = datetime.fromisoformat(Decoy(kind).text(real.isoformat().replace("+00:00", zone)))
    assert all(a != b for a, b in zip(real.timetuple()[:6], decoy.timetuple()[:6], strict=True))


@given(KINDS, st.integers())
def test_a_number_stays_one(kind, number):
    decoy = Decoy(kind).value(number)
    assert isinstance(decoy, int)
    assert decoy != number


@given(KINDS, st.ip_addresses(v=4), st.integers(8, 32))
def test_formats_are_kept(kind, address, prefix):
    decoy, network = Decoy(kind, frozenset({"net"})), str(ipaddress.ip_network((address, prefix), False))
    encoded = base64.b64encode(json.dumps({"net": network}).encode()).decode()
    assert str(ipaddress.ip_network(json.loads(base64.b64decode(decoy.text(encoded)))["net"])) != network


@given(KINDS, VALUES)
def test_a_variable_file_keeps_its_syntax_and_lines(kind, value):
    written = json.dumps(value, indent=1).replace("$", "").replace("%", "")
    source = f"a = {written}\nb = <<E\nline\nE\n".encode()
    other = in_variable_file("a.tfvars", source, whole, Decoy(kind))
    assert (is_valid_hcl(other), other.count(b"\n"), b"line" in other) == (True, source.count(b"\n"), False)


@given(KINDS, st.sampled_from(["a.tfvars", "a.tfvars.json"]), st.binary() | TEXT.map(str.encode))
def test_no_file_is_too_broken_for_a_decoy(kind, name, junk):
    data = b'a = "hunter2"\n' + junk
    assert b"hunter2" not in in_variable_file(name, data, whole, Decoy(kind, frozenset({"a"})))
    assert b"hunter2" not in in_state(data, Decoy(kind))


def test_a_modules_key_in_a_state_gets_the_decoy_of_that_key():
    decoy, state = Decoy("unlike"), {"resources": [{"module": 'module.a["hunter2"].module.b[0]'}]}
    [resource] = json.loads(in_state(json.dumps(state).encode(), decoy))["resources"]
    assert resource["module"] == f'module.a["{decoy.key("hunter2")}"].module.b[0]'


def test_a_letter_that_matches_by_chance_is_not_shown():
    real, decoy = "no key k q z 7 was found", "no key x k w z 1 2 was found"
    assert shared_with(real, [decoy], same_shape=False) == "no key (sensitive) was found"


@pytest.mark.parametrize(
    ("name", "is_secret"),
    [
        ("PGPASSWORD", True),
        ("GITHUB_PAT", True),
        ("db.apiKey", True),
        ("password_length", False),
        ("path", False),
    ],
)
def test_which_names_are_those_of_secrets(name, is_secret):
    assert is_secret_name(name) == is_secret
