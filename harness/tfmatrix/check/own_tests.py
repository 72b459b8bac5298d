"""What the runs of a folder's own test files prove."""

import re
from collections.abc import Sequence

from tfmatrix.compare.evidence import failed, lacks_input
from tfmatrix.engine.phrases import TEST_VERDICTS
from tfmatrix.files import read_file
from tfmatrix.hcl.file_kinds import is_config
from tfmatrix.matrix.folders import Folder
from tfmatrix.model.results import Diagnostic, Result


def has_mocks(folder: Folder) -> bool:
    return any(re.search(rb"\b(mock_provider|override_\w+)\b", read_file(file)) for file in folder.test_files)


def counts(test: Result) -> bool:
    """Whether it failed, and on nothing that tfmatrix stood in for."""
    return failed(test) and not (test.stubs or test.made_up or lacks_input(test))


def is_about_the_module(test: Result) -> bool:
    """Whether a failure is the module's. An engine that rejects a test file only lacks a feature of tests."""
    return test.step == "test" and (test.outcome == "crash" or any(map(_is_about_the_module, test.errors)))


def blames(test: Result, all_runs: Sequence[Result], *, mocked: bool) -> bool:
    """Whether it fails where another run passes.

    With mocks, which each engine fills its own way, one of its own.
    """
    if not (counts(test) and is_about_the_module(test)):
        return False
    peers = (other for other in all_runs if not mocked or other.engine.name == test.engine.name)
    return any(other.outcome == "pass" for other in peers)


def _is_about_the_module(error: Diagnostic) -> bool:
    return error.summary in TEST_VERDICTS or is_config(error.file or "")
