"""The store keeps its budget, and jobs start as their builds arrive."""

import shutil
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers import PLATFORM, sha256, status
from tfmatrix import limits
from tfmatrix.errors import Fatal, MachineError
from tfmatrix.model.toolchain import Build
from tfmatrix.model.versions import Version
from tfmatrix.store import installer as installer_module
from tfmatrix.store import upkeep
from tfmatrix.store.cache import Store
from tfmatrix.store.installer import Installer
from tfmatrix.store.scheduler import Scheduler
from tfmatrix.store.tools import tool_folder
from tfmatrix.store.upkeep import budget_bytes, limit_bytes

SIZE = 100_000


@pytest.fixture
def builds(vendors, monkeypatch):
    """Twelve releases of a provider, and a budget that holds three."""
    monkeypatch.setenv("TFMATRIX_CACHE_LIMIT", "350kB")
    monkeypatch.setitem(installer_module._USUAL_BYTES, "small provider", SIZE)
    monkeypatch.setattr(installer_module, "_WITH_ARCHIVE", 1)
    found = []
    for minor in range(12):
        path = vendors.add_release("terraform-provider-null", f"1.{minor}.0", bytes([minor]) * SIZE)
        version = Version.parse(f"1.{minor}.0")
        found.append(Build("hashicorp/null", version, "official", sha256(vendors.routes[path])))
    return found


@pytest.fixture
def installer(empty_store, source):
    return Installer(empty_store, [source("official")], PLATFORM)


def use(installer, *builds):
    with installer.using(builds) as programs:
        return [program.read_bytes()[0] for program in programs.values()]


def held(store):
    return sorted(int(entry.version.split(".")[1]) for entry in store.entries())


def archive_of(vendors, build):
    return next(path for path in vendors.routes if path.endswith(f"_{build.version}_{PLATFORM}.zip"))


@contextmanager
def supplied(installer):
    with ThreadPoolExecutor(2) as workers:
        supply = Scheduler(installer, workers, nullcontext)
        try:
            yield supply
        finally:
            supply.stop()
    supply.close()


@pytest.mark.parametrize(
    ("text", "count"),
    [("", 20 * 10**9), ("5GB", 5 * 10**9), (" 1.5 gb", 15 * 10**8), ("2GiB", 2 << 30), ("500M", 5 * 10**8)],
)
def test_a_limit_as_people_write_it(monkeypatch, text, count):
    monkeypatch.setenv("TFMATRIX_CACHE_LIMIT", text)
    assert limit_bytes() == count


@pytest.mark.parametrize("text", ["20", "lots", "-1GB", "1,5GB", "infGB", "GB"])
def test_a_limit_that_is_no_size_is_refused(monkeypatch, text):
    monkeypatch.setenv("TFMATRIX_CACHE_LIMIT", text)
    with pytest.raises(Fatal, match="such as 20GB"):
        limit_bytes()


@given(st.text("0123456789. kKmMgGtTiIbBe-", max_size=30))
def test_any_limit_is_a_size_or_a_clear_error(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFMATRIX_CACHE_LIMIT", text)
        try:
            assert limit_bytes() >= 0
        except Fatal as error:
            assert "TFMATRIX_CACHE_LIMIT" in str(error)


def test_the_budget_is_no_more_than_the_disk_can_spare(tmp_path, monkeypatch):
    monkeypatch.setenv("TFMATRIX_CACHE_LIMIT", "20GB")
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=limits.CELL_DISK_BYTES - 100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    assert budget_bytes(tmp_path / "not/yet/made", held=1000) == 900


def test_the_least_recently_used_goes_first(builds, installer, empty_store):
    for at in (0, 1, 2, 0, 3):
        use(installer, builds[at])
        threading.Event().wait(0.02)  # a file's clock is coarse
    assert held(empty_store) == [0, 2, 3]


def test_what_another_run_is_using_stays(builds, installer, empty_store, source):
    with closing(Store(empty_store.root)) as other:
        Installer(other, [source("official")], PLATFORM).install(builds[0])
        helper = tool_folder(other, "helper", lambda folder: (folder / "program").write_bytes(b"x" * 9))
        for build in builds[1:6]:
            use(installer, build)
        upkeep.clear(empty_store)
        assert (held(empty_store), helper.exists()) == ([0], True)
    for build in builds[1:5]:
        use(installer, build)
    assert 0 not in held(empty_store)
    assert not helper.exists()


def test_a_long_run_stays_within_the_budget_and_downloads_each_build_once(builds, installer, vendors):
    def job(build):
        return use(installer, build)[0], len(installer.store.entries())

    twice = builds * 2
    with supplied(installer) as supply:
        futures = supply.start([([build], lambda build=build: job(build)) for build in twice])
        minors, counts = zip(*(future.result(30) for future in futures), strict=True)
    assert minors == (*range(12), *range(12))
    assert max(counts) <= 3
    assert sum(path.endswith(".zip") for path in vendors.paths) == 12


def test_a_run_fetches_no_further_ahead_than_other_runs_leave_room_for(
    builds, installer, empty_store, source
):
    with (
        closing(Store(empty_store.root)) as other,
        upkeep.reserving(other, SIZE),
        supplied(installer) as supply,
    ):
        Installer(other, [source("official")], PLATFORM).install(builds[0])
        futures = supply.start([([build], lambda: held(empty_store)) for build in builds[1:6]])
        assert [future.result(30) for future in futures] == [[0, minor] for minor in range(1, 6)]


def test_a_job_that_needs_more_than_the_budget_still_runs(builds, installer, empty_store):
    with supplied(installer) as supply:
        [future] = supply.start([(builds[:6], lambda: use(installer, *builds[:6]))])
        assert future.result(30) == list(range(6))
    assert len(held(empty_store)) == 3


def test_a_run_without_downloads_keeps_what_it_used(builds, installer, empty_store, source):
    assert installer.install_all(builds[:5]) == []
    empty_store.close()
    offline = Installer(empty_store, [], PLATFORM)
    with supplied(offline) as supply:
        futures = supply.start([([build], lambda build=build: use(offline, build)) for build in builds[:5]])
        assert [future.result(30) for future in futures] == [[0], [1], [2], [3], [4]]
    assert held(empty_store) == list(range(5))


def test_a_job_waits_only_for_its_own_builds(builds, installer, vendors):
    slow, arrives = archive_of(vendors, builds[0]), threading.Event()
    body = vendors.routes[slow]
    vendors.routes[slow] = lambda request: arrives.wait(30) and request.answer(body)
    vendors.routes[archive_of(vendors, builds[2])] = status(404)
    with supplied(installer) as supply:
        waiting, ready, failed = supply.start([([b], lambda b=b: use(installer, b)) for b in builds[:3]])
        assert ready.result(30) == [1]
        assert isinstance(failed.exception(30), MachineError)
        assert not waiting.done()
        arrives.set()
        assert waiting.result(30) == [0]


def test_stopping_cancels_the_jobs_that_wait(builds, installer, vendors):
    arrives = threading.Event()
    vendors.routes[archive_of(vendors, builds[0])] = lambda _request: arrives.wait(30)
    with supplied(installer) as supply:
        [future] = supply.start([(builds[:1], lambda: pytest.fail("it ran"))])
        supply.stop()
        arrives.set()
    with pytest.raises(CancelledError):
        future.result(0)
