"""What the runs of a folder's own test files prove."""

import re
from collections.abc import Sequence

from tfmatrix.check.evidence import failed, lacks_input
from tfmatrix.check.folders import Folder
from tfmatrix.matrix.input_flags import read_file
from tfmatrix.model.results import Diagnostic, Result

_VERDICTS = ("Test assertion failed", "Missing expected failure")


def has_mocks(folder: Folder) -> bool:
    return any(re.search(rb"\b(mock_provider|override_\w+)\b", read_file(file)) for file in folder.test_files)


def counts(test: Result) -> bool:
    """Whether it failed, and on nothing that tfmatrix stood in for."""
    return failed(test) and not (test.stubs or test.made_up or lacks_input(test))


def is_about_the_module(test: Result) -> bool:
    """An engine that rejects a test file lacks a feature of tests, which says nothing about the module."""
    return test.step == "test" and (test.outcome == "crash" or any(map(_is_about_the_module, test.errors)))


def blames(test: Result, all_runs: Sequence[Result], *, mocked: bool) -> bool:
    """The two engines make up different values for a mock, so then each is held only against itself."""
    if not (counts(test) and is_about_the_module(test)):
        return False
    peers = (other for other in all_runs if not mocked or other.engine.name == test.engine.name)
    return any(other.outcome == "pass" for other in peers)


def _is_about_the_module(error: Diagnostic) -> bool:
    return error.summary in _VERDICTS or bool(re.search(r"\.(tf|tofu)(\.json)?$", error.file or ""))
