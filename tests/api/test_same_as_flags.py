"""A keyword of `Harness` does what the flag of its name does."""

import json

import pytest

from tests.samples import WITH_EXTERNAL, essence
from tests.secrets.test_secret_forms import state
from tfmatrix import Harness

COMMANDS = {
    "check": (("--terraform", "1.15.5", "--fresh"), {"terraform": "1.15.5", "fresh": True}),
    "diff": (
        ("--from", "terraform=1.14.9", "--to", "terraform=1.15.5"),
        {"before": "terraform=1.14.9", "after": "terraform=1.15.5"},
    ),
}


def both_ways(folder, command, flags, keywords):
    """The cells that the flags give, once the keywords are seen to give the same."""
    own_flags, own_keywords = COMMANDS[command]
    ran = folder.cli(command, "m", "--json", *own_flags, *flags)
    report = getattr(Harness(), command)("m", **own_keywords, **keywords)
    printed, returned = ran.json, json.loads(json.dumps(report.to_json()))
    cells = printed.pop("cells")
    assert list(map(essence, returned.pop("cells"))) == list(map(essence, cells))
    assert (report.status, returned) == (ran.status, printed)
    return cells


@pytest.mark.parametrize("command", COMMANDS)
def test_env_and_state(project, command):
    main = """
        variable "zone" { default = "unset" }
        resource "terraform_data" "a" {}
        output "zone" { value = var.zone }
    """
    folder = project({"m/main.tf": main, "given.json": state(id="one")})
    flags = ("--env", "TF_VAR_zone=north", "--state", "given.json", "--show-values")
    keywords = {"env": {"TF_VAR_zone": "north"}, "state": "given.json", "show_values": True}
    cells = both_ways(folder, command, flags, keywords)
    assert cells[-1]["outputs"] == {"zone": "north"}
    assert cells[-1]["actions"].get("terraform_data.a") != "create"


@pytest.mark.parametrize("command", COMMANDS)
def test_timeout(project, command):
    main = 'data "external" "slow" { program = ["/bin/sh", "-c", "sleep 30"] }'
    folder = project({"m/main.tf": main}, WITH_EXTERNAL)
    cells = both_ways(folder, command, ("--timeout", 1.5), {"timeout": 1.5})
    assert (cells[-1]["outcome"], cells[-1]["step"]) == ("timeout", "plan")
