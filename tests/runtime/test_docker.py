import os
import socket
import threading
from contextlib import closing, suppress

import docker
import pytest

from tests.conftest import need, real_program
from tests.samples import PASSES, case, processes_with, shell_case, wait_until
from tfmatrix import limits

pytestmark = pytest.mark.usefixtures("docker_runtime")
NULL = 'resource "null_resource" "a" {}\n'


@pytest.fixture
def client(docker_runtime):
    with closing(docker.from_env()) as connected:
        yield connected


def own_builds(**providers):
    lists = {"terraform": "1.15.5"} | {f"hashicorp/{name}": version for name, version in providers.items()}
    engine, *rest = (f"{n}: {{version: {v}, path: '{real_program(n, v)}'}}" for n, v in lists.items())
    return f"engines: {{{engine}}}\nproviders: {{{', '.join(rest)}}}\n"


def containers_of(client, store):
    found = client.api.containers(all=True, filters={"label": "tfmatrix.owner"})
    return [container for container in found if str(store) in container["Labels"]["tfmatrix.owner"]]


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_container_is_locked_down_and_goes_with_the_run(project, client, monkeypatch, tmp_path, ending):
    marker = f"61{os.getpid()}"
    folder = project(shell_case("a", f"sleep {marker}"), own_builds(external="2.3.5"))
    folder.write({"cases/a/case.yaml": ""})
    monkeypatch.setenv("TFMATRIX_CACHE", str(tmp_path / "store"))
    run = folder.start("tfmatrix", "run")
    wait_until(lambda: processes_with(marker))
    container = containers_of(client, tmp_path)[0]  # another may have been asked for the provider's schema
    details = client.api.inspect_container(container["Id"])
    getattr(run, ending)()
    run.communicate()
    settings = details["HostConfig"]
    assert "tfmatrix/terraform:1.15.5-" in details["Config"]["Image"]
    assert (settings["NetworkMode"], settings["ReadonlyRootfs"]) == ("none", True)
    assert {"ALL", "CHOWN"} & set(settings["CapDrop"])  # Podman lists what ALL stands for
    assert (settings["Memory"], settings["PidsLimit"]) == (limits.CELL_MEMORY_BYTES, limits.CELL_TASKS)
    assert details["Config"]["StopSignal"] in ("SIGKILL", "9", 9)  # Podman would wait 10 s on another
    assert "uid=" not in settings["Tmpfs"]["/cell"]  # Podman rejects it
    assert [mount["RW"] for mount in details["Mounts"] if "provider" in mount["Destination"]] == [False]
    wait_until(lambda: not containers_of(client, tmp_path) and not processes_with(marker))


def test_the_next_run_removes_a_container_that_never_started(project, client, monkeypatch, tmp_path):
    folder = project(case("a", PASSES), own_builds())
    monkeypatch.setenv("TFMATRIX_CACHE", str(tmp_path / "store"))
    image = folder.cli("image", "--terraform", "1.15.5").out.strip()
    client.api.create_container(
        image, ["true"], labels={"tfmatrix.owner": f"{socket.gethostname()}:{tmp_path}/store/tmp/dead"}
    )
    assert folder.run().status == 0
    assert containers_of(client, tmp_path) == []


def test_a_daemon_that_cannot_see_the_clients_files(project, tmp_path, on_private_disk):
    stubbed = "stubs: {null_data_source: {random: '1'}}"
    files = case("a", NULL) | case("b", 'data "null_data_source" "a" {}', stubbed)
    folder = project(files, own_builds(null="3.2.4"))
    plain, needs_proxy = on_private_disk(folder, "1g", "run", "--json").cells
    assert (plain["runtime"], plain["outcome"]) == ("docker", "pass")
    assert needs_proxy["outcome"] == "blocked"


def test_docker_stopping_mid_run_is_an_error_and_keeps_finished_cells(project, monkeypatch, tmp_path):
    address = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock")
    need(address.startswith("unix://"), "Docker on a Unix socket")
    marker, ends = f"62{os.getpid()}", []
    folder = project(case("a", PASSES) | shell_case("b", f"sleep {marker}"))

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def relay(listener):
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.socket(socket.AF_UNIX)
                far.connect(address.removeprefix("unix://"))
                ends.extend([near, far])
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=copy, args=pair, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=[listener], daemon=True).start()
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{listener.getsockname()[1]}")
        run = folder.start("tfmatrix", "run", "-j", "1")
        wait_until(lambda: processes_with(marker))
        for end in (listener, *ends):
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)
    out, err = run.communicate()
    assert (run.returncode, "Traceback" in err) == (3, False)
    assert "Docker does not answer" in out
    assert [folder.cli("show", f"{name}/main", "--json").cell["outcome"] for name in "ab"] == [
        "pass",
        "error",
    ]
    wait_until(lambda: not processes_with(marker))


def test_an_image_of_a_toolchain_plans_by_itself(project, client, tmp_path):
    saved = tmp_path / "toolchain.tar"
    ran = project(matrix=None).cli(
        "image", "--opentofu", "1.11.5", "--provider", "null=3.2.4", "--out", saved
    )
    script = f"echo '{NULL}' >main.tf && tofu init -no-color && tofu plan -no-color"
    output = client.containers.run(ran.out.strip(), ["sh", "-c", script], network_mode="none", remove=True)
    assert b"1 to add" in output
    assert saved.stat().st_size > 50_000_000
