"""One suite for every runtime, and what the isolating ones keep from a cell."""

import os
import shutil
import socket
from contextlib import closing

import pytest

from tests.conftest import REPOSITORY, need, real_program, works
from tests.samples import PASSES, case, essence, own_engine, processes_with, shell_case, wait_until
from tfmatrix import limits
from tfmatrix.errors import MachineError
from tfmatrix.model.toolchain import Build
from tfmatrix.model.tree import Entry
from tfmatrix.model.versions import Version
from tfmatrix.runtime import start_runtime
from tfmatrix.runtime.shell import TimedOut, command_line
from tfmatrix.store.cache import Store
from tfmatrix.store.checksums import file_sha256


@pytest.fixture(scope="module", params=["sandbox", "docker", "host"])
def open_box(request):
    need(works(request.param), f"the {request.param} runtime")
    program = real_program("terraform", "1.15.5")
    programs = {Build("terraform", Version.parse("1.15.5"), sha256=file_sha256(program)): program}
    with closing(Store()) as store, closing(start_runtime(request.param, store)) as runtime:
        yield lambda: runtime.box(programs)


@pytest.fixture
def box(open_box):
    with open_box() as opened:
        yield opened


def test_files_arrive_with_their_names_links_and_modes(box):
    data = os.urandom(300_000)
    tree = {"a b/é": Entry(data), "link": Entry(b"a b", "link"), "empty": Entry(kind="folder")}
    box.put(tree | {"x" * 120 + "/run": Entry(b"#!/bin/sh\ncat link/*", "program")})
    assert box.shell.output(f"cd {box.root} && [ -d empty ] && x*/run") == data


def test_status_streams_and_words_come_through_unchanged(box):
    word = "it's $(echo not) run; \n * é"
    script = 'printf %s "$WORD"; printf %s "$1" >&2; exit 7'
    done = box.shell.run(command_line(["/bin/sh", "-c", script, "sh", word], "/", {"WORD": word}))
    assert (done.status, done.stdout.decode(), done.stderr.decode()) == (7, word, word)


def test_a_timeout_leaves_no_process(open_box):
    with open_box() as box, pytest.raises(TimedOut):
        box.shell.run(f"sleep 7{os.getpid()} & sleep 7{os.getpid()}", timeout=0.3)
    wait_until(lambda: not processes_with(f"7{os.getpid()}"))


def test_endless_output_is_cut_off(open_box, monkeypatch):
    monkeypatch.setattr(limits, "STEP_OUTPUT_BYTES", limits.MIB)
    with pytest.raises(MachineError, match="printed more than"), open_box() as box:
        box.shell.run("yes")


def test_the_next_box_finds_nothing_of_the_last(open_box):
    marker = f"8{os.getpid()}"
    for litter in ("touch .hidden a; mkdir b", "mkdir -p locked/in; chmod 0 locked"):
        with open_box() as box:
            box.shell.output(
                f"cd {box.root}; {litter}; cd {box.tmp}; {litter}; sleep {marker} >/dev/null 2>&1 &"
            )
        with open_box() as box:
            assert box.shell.output(f"ls -A {box.root}; ls -A {box.tmp}") == b""
            wait_until(lambda: not processes_with(marker))


@pytest.mark.parametrize("direct", [[], ["--direct"]], ids=["proxy", "direct"])
def test_a_cell_reaches_nothing_of_the_users(project, isolating_runtime, monkeypatch, tmp_path, direct):
    home = tmp_path / "home"
    home.mkdir()
    (home / "key").write_text("private")
    program = real_program("hashicorp/external", "2.3.5")
    before = file_sha256(program)
    monkeypatch.setenv("TFMATRIX_CACHE", str(Store().root))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERS_OWN", "private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        folder = project()
        script = f"""
            cat {home}/key ~/key
            env | grep USERS_OWN
            cat /proc/*/environ | grep USERS_OWN
            for file in /opt/tfmatrix/*/terraform* {program} {folder.root}/cases/a/main.tf /usr/new; do
              chmod u+w $file; echo >>$file && echo wrote $file
            done
            echo changed >main.tf
            id -u; grep CapEff /proc/self/status | cut -f2
        """
        port = server.getsockname()[1]
        caller = f'data "http" "host" {{\n  url = "http://127.0.0.1:{port}"\n}}\n'
        folder.write(shell_case("a", script) | case("b", caller, "providers: {http: 3.5.0}"))
        reader, calling = folder.run(*direct).cells
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    user, capabilities = reader["outputs"]["said"].split()
    assert (int(user) > 0, int(capabilities, 16)) == (True, 0)
    assert calling["outcome"] == "blocked"
    assert file_sha256(program) == before
    assert "changed" not in (folder.root / "cases/a/main.tf").read_text()


def test_the_isolating_runtimes_agree_on_the_reports(project, docker_runtime):
    folder = project(matrix="engines: {terraform: [0.11.14, 0.13.7, 1.15.5]}")
    shutil.copytree(REPOSITORY / "cases" / "reports", folder.root / "cases")
    narrowing = ["--terraform", "0.11.14", "--terraform", "0.13.7", "--opentofu", "1.11.5"]
    in_docker, in_sandbox = (folder.run("--runtime", name, *narrowing) for name in ("docker", "sandbox"))
    assert (in_docker.status, in_sandbox.status) == (0, 0)
    assert list(map(essence, in_docker.cells)) == list(map(essence, in_sandbox.cells))


def test_bubblewrap_is_fetched_where_the_machine_lacks_it(project, monkeypatch, tmp_path):
    need(works("sandbox"), "the sandbox")
    folder = project(case("a", PASSES), own_engine(real_program("terraform", "1.15.5")))
    monkeypatch.setenv("TFMATRIX_CACHE", str(tmp_path / "store"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert folder.run().cell["outcome"] == "pass"
    assert (tmp_path / "store/tools/bubblewrap/bin/bwrap").exists()


def test_auto_falls_back_to_the_sandbox_and_never_to_the_host(project, monkeypatch, tmp_path):
    need(works("sandbox"), "the sandbox")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    folder = project(case("a", PASSES) | {"bin/bwrap": "#!/bin/sh\necho no namespaces >&2; exit 1"})
    assert folder.run("--runtime", "auto").cell["runtime"] == "sandbox"
    (folder.root / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder.root / "bin"))
    ran = folder.run("--runtime", "auto")
    assert (ran.status, ran.out) == (3, "")
    assert "no namespaces" in ran.err
