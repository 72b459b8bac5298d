"""The `tfmatrix_engine` fixture: a test of the user's own, once for each toolchain."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from tfmatrix.api.harness import Harness
from tfmatrix.api.isolated_engine import DidNotRun, IsolatedEngine
from tfmatrix.errors import Fatal
from tfmatrix.model.not_run import Excluded, NoBuild
from tfmatrix.pytest_plugin.cells import PluginState
from tfmatrix.text import printable

_NAME = "tfmatrix-fixture"
_PATH_OPTIONS = ("var_files", "stubs", "state")


def for_each_toolchain(metafunc: pytest.Metafunc) -> None:
    config, here = metafunc.config, metafunc.definition.path.parent
    if not config.pluginmanager.has_plugin(_NAME):
        config.pluginmanager.register(_SkipWhatCannotRun(), _NAME)
    marks = list(metafunc.definition.iter_markers("tfmatrix"))[::-1]
    options: dict[str, Any] = {key: value for mark in marks for key, value in mark.kwargs.items()}
    named = [mark.args[0] for mark in marks if mark.args]
    folder = here / options.pop("dir", named[-1] if named else ".")
    options |= {key: _from(here, options[key]) for key in _PATH_OPTIONS if options.get(key)}
    state = PluginState.of(config)
    given: dict[str, Any] = {key: value for key, value in state.versions.items() if value}
    if given.keys() & {"terraform", "opentofu"}:  # either flag replaces the lists of both engines
        given = {"terraform": None, "opentofu": None} | given
    try:
        harness = state.harness(folder, direct=options.pop("direct", False))
        cells = harness.toolchains(folder, **options | given)
    except Fatal as error:
        pytest.fail(printable(str(error)), pytrace=False)
    ids = [str(cell.main.toolchain) for cell in cells]
    metafunc.parametrize("tfmatrix_engine", [(harness, cell) for cell in cells], ids=ids, indirect=True)


def opened_engine(request: pytest.FixtureRequest) -> Iterator[IsolatedEngine]:
    harness: Harness
    harness, cell = request.param
    with ExitStack() as opened:
        try:
            engine = opened.enter_context(harness.engine(cell))
        except DidNotRun as error:
            _skip_if_excused(error)
            raise
        yield engine


class _SkipWhatCannotRun:
    """Skips a test when its engine lacks a command that it asks for."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        try:
            return (yield)
        except DidNotRun as error:
            _skip_if_excused(error)
            raise


def _skip_if_excused(error: DidNotRun) -> None:
    if isinstance(error.cause, Excluded) or (isinstance(error.cause, NoBuild) and error.cause.optional):
        pytest.skip(printable(str(error)))


def _from(here: Path, written: Any) -> Any:
    return [here / path for path in written] if isinstance(written, list | tuple) else here / written
