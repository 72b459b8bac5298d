"""Tests run real engines from conda-forge, through the store that TFMATRIX_CACHE names or the user's own."""

import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from tfmatrix.cli import execute
from tfmatrix.errors import MachineError
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.toolchains import one_build
from tfmatrix.model.selectors import Selector
from tfmatrix.runtime import start_runtime
from tfmatrix.store.cache import Store
from tfmatrix.store.sources.conda_forge import CondaForge

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

REPOSITORY = Path(__file__).parent.parent
SHARED_STORE = Store().root
MATRIX = "engines:\n  terraform: [1.15.5]\n"
# The releases that ranges resolve over in this process, so that a new one changes no test.
KNOWN_RELEASES = {
    "terraform": "0.11.14 0.12.31 0.13.7 1.3.9 1.5.7 1.7.5 1.8.5 1.9.1 1.9.2 1.9.6 1.9.8 1.10.0 1.10.2 1.10.3"
    " 1.11.2 1.13.5 1.14.3 1.14.5 1.14.7 1.14.9 1.15.5",
    "opentofu": "1.9.1 1.11.5",
    "hashicorp/null": "1.0.0 2.0.0 2.1.0 2.1.1 2.1.2 3.0.0 3.1.0 3.2.0 3.2.1 3.2.3 3.2.4 3.3.0",
}


def pytest_collection_modifyitems(items):
    for item in items:
        if {"project", "isolating_runtime", "docker_runtime"}.intersection(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.engine)


def need(present, what):
    """Skip for lack of something that a developer's machine may not have. In CI, fail."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@cache
def works(runtime):
    with closing(Store(SHARED_STORE)) as store:
        try:
            start_runtime(runtime, store).close()
        except MachineError:
            return False
    return True


def real_program(package, version):
    """A real engine's or provider's binary, from the shared store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TFMATRIX_CACHE", str(SHARED_STORE))
        patch.setenv("TFMATRIX_SOURCES", "conda-forge")
        with Project(Path(__file__).parent) as project:
            return project.installer.install(one_build(project.resolver, package, [Selector.parse(version)]))


@pytest.fixture(autouse=True)
def _environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("TFMATRIX_SOURCES", "conda-forge")
    monkeypatch.setenv("TFMATRIX_RUNTIME", "sandbox" if sys.platform == "linux" else "auto")
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture(autouse=True)
def _known_releases(monkeypatch):
    def known(source, package, platform, releases=CondaForge.releases):
        listed = KNOWN_RELEASES.get(package, "").split()
        return [r for r in releases(source, package, platform) if not listed or str(r.version) in listed]

    monkeypatch.setattr(CondaForge, "releases", known)
    monkeypatch.setattr(CondaForge, "identity", "conda-forge, as the tests know it")


@pytest.fixture(params=["sandbox", "docker"])
def isolating_runtime(request, monkeypatch):
    """Runs the test once on each, by making it the default."""
    need(works(request.param), f"the {request.param} runtime")
    monkeypatch.setenv("TFMATRIX_RUNTIME", request.param)
    return request.param


@pytest.fixture
def docker_runtime(monkeypatch):
    need(works("docker"), "Docker")
    monkeypatch.setenv("TFMATRIX_RUNTIME", "docker")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def cells(self):
        return self.json["cells"]

    @property
    def cell(self):
        [only] = self.cells
        return only

    @property
    def text(self):
        return self.out + self.err


@dataclass
class Folder:
    root: Path
    capsys: pytest.CaptureFixture

    def write(self, files):
        """Text is dedented; bytes are written as they are."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return self

    def cli(self, *arguments):
        """Run a tfmatrix command in this process."""
        self.capsys.readouterr()
        status = execute([str(argument) for argument in arguments])
        return Ran(status, *self.capsys.readouterr())

    def run(self, *arguments):
        return self.cli("run", "--json", *arguments)

    def start(self, module, *arguments, wrapper=(), **options):
        """Start `tfmatrix` or `pytest` as a process of its own."""
        command = [*wrapper, sys.executable, "-m", module, *map(str, arguments)]
        pipe = subprocess.PIPE
        # Started in the background, the tests would hand on an ignored Ctrl-C.
        options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        return subprocess.Popen(command, cwd=self.root, stdout=pipe, stderr=pipe, text=True, **options)

    def process(self, module, *arguments, **options):
        started = self.start(module, *arguments, **options)
        out, err = started.communicate()
        return Ran(started.returncode, out, err)


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    """Builds a project from a dictionary of files, and works in it. `matrix=None` leaves matrix.yaml out."""

    def build(files=(), matrix=MATRIX):
        root = tmp_path / "project"
        root.mkdir(exist_ok=True)
        monkeypatch.chdir(root)
        return Folder(root, capsys).write({**({"matrix.yaml": matrix} if matrix else {}), **dict(files)})

    return build


@pytest.fixture
def on_private_disk(tmp_path):
    """Runs tfmatrix with its store on a file system of a given size, which no other process can see."""
    private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    need(shutil.which("unshare") and subprocess.run([*private, "true"]).returncode == 0, "unshare")
    disk = tmp_path / "disk"
    disk.mkdir()

    def run(folder, size, *arguments):
        script = f'mount -t tmpfs -o size={size} none "$TFMATRIX_CACHE" && exec "$@"'
        command = [*private, "sh", "-c", script, "sh", sys.executable, "-m", "tfmatrix", *arguments]
        env = os.environ | {"TFMATRIX_CACHE": str(disk)}
        done = subprocess.run(command, cwd=folder.root, env=env, capture_output=True, text=True)
        return Ran(done.returncode, done.stdout, done.stderr)

    return run
