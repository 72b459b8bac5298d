"""The pytest plugin. Until it meets a case or its fixture, it loads nothing and does nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from tfmatrix.matrix.discovery import CASE_NAMES, find_root

if TYPE_CHECKING:
    from tfmatrix.api.isolated_engine import IsolatedEngine


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tfmatrix")
    group.addoption("--tfmatrix-runtime", metavar="NAME", help="auto, docker, sandbox or host")
    group.addoption(
        "--tfmatrix-terraform", action="append", metavar="SEL", help="in place of the engine lists"
    )
    group.addoption(
        "--tfmatrix-opentofu", action="append", metavar="SEL", help="in place of the engine lists"
    )
    group.addoption("--tfmatrix-provider", action="append", metavar="NAME=SEL", help="in place of its list")
    group.addoption("--tfmatrix-jobs", type=int, metavar="N", help="cells at once, without xdist")
    group.addoption("--tfmatrix-direct", action="store_true", help="do without the provider proxy")
    group.addoption(
        "--tfmatrix-strict", action="store_true", help="no build is optional, no schema stands in"
    )
    group.addoption(
        "--tfmatrix-report", type=Path, metavar="DIR", help="write the compatibility report there"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "tfmatrix(dir, **options): the folder and inputs of `tfmatrix_engine`")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "tfmatrix_engine" in metafunc.fixturenames:
        from tfmatrix.pytest_plugin.fixture import for_each_toolchain

        for_each_toolchain(metafunc)


@pytest.fixture
def tfmatrix_engine(request: pytest.FixtureRequest) -> Iterator["IsolatedEngine"]:
    """An isolated engine on a copy of the test's folder. The test runs once for each toolchain."""
    from tfmatrix.pytest_plugin.fixture import opened_engine

    yield from opened_engine(request)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name.lower() not in CASE_NAMES or find_root(file_path.parent) is None:
        return None
    from tfmatrix.pytest_plugin.items import CaseCollector

    return CaseCollector.from_parent(parent, path=file_path)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config: pytest.Config) -> None:
    """Versions are resolved here, once, so that every worker collects the same cells."""
    from tfmatrix.matrix.discovery import cases_near

    start = config.invocation_params.dir
    cases = {case for argument in config.args for case in cases_near(start / argument.partition("::")[0])}
    if cases := {case for case in cases if find_root(case.parent)}:
        from tfmatrix.pytest_plugin.cells import PluginState

        PluginState.of(config).prepare_for_workers(sorted(cases))
