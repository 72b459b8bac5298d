"""The offline refresh of a given state, message by message."""

import pytest

from tfmatrix.proxy.given_state import GivenState
from tfmatrix.proxy.messages import decode, encode
from tfmatrix.proxy.values import UNKNOWN, packed, unpack

PRIOR = {"id": "a", "region": None, "size": 1, "disk": [{"kind": None}]}
CONFIG = dict.fromkeys(PRIOR) | {"disk": [{"kind": None}]}


def refreshed_after(config, planned, replacing=(), kind="aws_thing"):
    state = GivenState()
    request = encode("PlanRequest", type_name=kind, prior=packed(PRIOR), config=packed(CONFIG | config))
    paths = [{"steps": [{"name": name}]} for name in replacing]
    state.learn(request, encode("PlanResponse", planned=packed(PRIOR | planned), requires_replace=paths))
    answer = state.refreshed(encode("RefreshRequest", type_name=kind, value=packed(PRIOR), private=b"p"))
    return answer and unpack(decode("RefreshResponse", answer).value)


@pytest.mark.parametrize("added", [{"region": "eu-west-1"}, {"disk": [{"kind": "ssd"}]}])
def test_an_attribute_that_only_the_provider_sets_is_filled_in(added):
    assert refreshed_after({}, added) == PRIOR | added


@pytest.mark.parametrize(
    ("config", "planned", "replacing"),
    [
        ({"region": "eu-west-1"}, {"region": "eu-west-1"}, ()),
        ({}, {"size": 2}, ()),
        ({}, {"region": UNKNOWN}, ()),
        ({}, {"region": "eu-west-1"}, ["region"]),
    ],
    ids=["configured", "changed-default", "unknown", "forces-replacement"],
)
def test_a_real_change_is_left_in_the_plan(config, planned, replacing):
    assert refreshed_after(config, planned, replacing) == PRIOR


def test_a_provider_without_a_cloud_refreshes_for_itself():
    assert refreshed_after({}, {"region": "x"}, kind="random_string") is None
