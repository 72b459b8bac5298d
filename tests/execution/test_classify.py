"""The classifier by itself: no engine runs here."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import ending
from tfmatrix.engine.eras import Era
from tfmatrix.model.not_run import Excluded, MachineFailure, MissingVariables, NeedsCloud, SetUpFailed

OLD, TEXT, NEW = (Era("terraform", numbers) for numbers in ((0, 11, 14), (0, 13, 7), (1, 15, 5)))
pieces = [
    "Error: ",
    "Warning: ",
    "\n",
    "\n\n",
    "  on a.tf line 3:",
    "  3: x",
    "* ",
    "2 error(s) occurred:",
    "{\n",
]
pieces += [
    '{"@level":"error","diagnostic":',
    '"diagnostics": [1]}',
    "panic: x",
    "goroutine 1 [running]:",
    "}",
]
noise = st.lists(st.sampled_from(pieces) | st.text(max_size=5), max_size=12).map("".join)

LOADED = [
    "file too large",
    "No space left on device",
    "The plugin.(*GRPCProvider).Call request was cancelled",
    "Plugin did not respond",
    "Incompatible API version with plugin",
    "Unrecognized remote plugin message",
    "panic: oh\n\ngoroutine 1 [running]:",
]


def error(summary, detail=""):
    record = {"@level": "error", "diagnostic": {"severity": "error", "summary": summary, "detail": detail}}
    return json.dumps(record, separators=",:")


@given(st.sampled_from([OLD, TEXT, NEW]), st.sampled_from([0, 1, 2, 11, 127, 137, 255]), noise, noise)
def test_whatever_is_printed_only_status_zero_passes_and_a_failure_has_an_error(era, status, stdout, stderr):
    seen = ending(era, status, stdout, stderr)
    assert (seen.outcome == "pass") == (status == 0)
    assert seen.outcome != "fail" or seen.not_run or (status == 1 and seen.diagnostics)


@pytest.mark.parametrize(
    ("status", "stderr"),
    [
        (1, "Error: Failed to write\n\nwrite plan: no space left on device"),
        (1, "Error: fork/exec provider: resource temporarily unavailable"),
        (1, "Error: Could not load plugin\n\nUnrecognized remote plugin message:"),
        (2, "fatal error: runtime: out of memory\n\ngoroutine 1 [running]:\n"),
        (2, "runtime/cgo: pthread_create failed: Resource temporarily unavailable\nSIGABRT: abort"),
        (137, "Killed"),
        (139, ""),
        (126, "env: can't execute 'terraform': Permission denied"),
        (1, ""),
    ],
)
def test_machine_trouble_is_never_a_result(status, stderr):
    assert isinstance(ending(NEW, status, "", stderr).not_run, MachineFailure)


def test_an_error_that_only_speaks_of_a_panic_is_no_crash():
    assert ending(TEXT, 1, "", "Error: Invalid value\n\npanic: do not\n").outcome == "fail"


@pytest.mark.parametrize("words", LOADED)
@pytest.mark.parametrize(
    "summary", ["Invalid value for variable", "Resource precondition failed", "Test assertion failed"]
)
def test_a_message_that_the_configuration_wrote_decides_nothing(summary, words):
    for seen in (
        ending(NEW, 1, error(summary, words), ""),
        ending(TEXT, 1, "", f"Error: {summary}\n\n{words}\n"),
    ):
        assert (seen.outcome, seen.not_run) == ("fail", None)


@pytest.mark.parametrize("words", LOADED[:-1])
def test_nor_does_its_text_when_an_old_engine_or_a_provider_quotes_it(words):
    seen = ending(OLD, 1, "", f"Error: a.b: bad value: {words}", is_own_text=lambda phrase: phrase in words)
    assert (seen.outcome, seen.not_run) == ("fail", None)


@pytest.mark.parametrize(
    ("summary", "evidence", "cause"),
    [
        ("Wrong", {}, type(None)),
        ("Wrong", {"cloud": NeedsCloud("call")}, NeedsCloud),
        ("No value for required variable", {"cloud": NeedsCloud("call")}, MissingVariables),
        ("No value for required variable", {"excluded_by": "main.tf:1"}, Excluded),
        ("Failed to query available provider packages", {"excluded_by": "main.tf:1"}, Excluded),
        ("too many open files", {"excluded_by": "main.tf:1"}, MachineFailure),
        ("Wrong", {"machine": MachineFailure("killed"), "provider_crash": ("oh", "")}, MachineFailure),
        ("Plugin did not respond", {"all_proxied": True}, MachineFailure),
        ("Plugin did not respond", {"all_proxied": True, "provider_crash": ("oh", "")}, type(None)),
        ("Wrong", {"set_up": "`prior`", "cloud": NeedsCloud("call")}, SetUpFailed),
        ("Incompatible API version with plugin", {"set_up": "`prior`"}, Excluded),
    ],
)
def test_the_machine_comes_first_then_the_toolchain_then_what_was_not_given(summary, evidence, cause):
    assert type(ending(NEW, 1, error(summary), "", **evidence).not_run) is cause


@pytest.mark.parametrize(
    ("command", "status", "counts"),
    [("plan -detailed-exitcode", 2, True), ("plan", 2, False), ("fmt -check", 3, True), ("apply", 3, False)],
)
def test_an_exit_status_is_a_refusal_only_where_the_command_has_it(command, status, counts):
    seen = ending(NEW, status, "", "", command)
    assert (seen.outcome, seen.not_run is None) == ("fail", counts)


@pytest.mark.parametrize("tests", [{}, {"a": "skip"}])
def test_a_test_step_that_ran_no_test_is_not_green(tests):
    assert isinstance(ending(NEW, 0, "", "", "test", tests=tests).not_run, Excluded)
