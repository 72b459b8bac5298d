"""`cloud: emulated`, on the real moto."""

import os
import socket
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlencode

import psutil
import pytest

from tests.conftest import need, real_program, works
from tests.samples import case, processes_with, wait_until
from tfmatrix.cloud.emulator import Account, Emulator
from tfmatrix.cloud.messages import Request
from tfmatrix.model.toolchain import Build
from tfmatrix.model.versions import Version
from tfmatrix.runtime import start_runtime
from tfmatrix.runtime.base import LISTENING_PORT
from tfmatrix.store.cache import Store
from tfmatrix.store.checksums import file_sha256
from tfmatrix.store.emulator import install_emulator, resolve_emulator
from tfmatrix.store.lock import Lock

pytestmark = pytest.mark.engine

ENDS = """
    cloud: emulated
    variants:
      old: {dir: ., engines: {terraform: 0.11.14}, providers: {aws: 2.70.0}}
      new: {dir: ., providers: {aws: 5.100.0}}
"""
SMALL = """
    provider "aws" { region = "us-east-1" }
    resource "aws_s3_bucket" "a" { bucket = "example" }
    resource "aws_ssm_parameter" "a" {
      name  = "a"
      type  = "String"
      value = "${aws_s3_bucket.a.arn}"
    }
"""
AWS = "providers: {aws: 5.100.0}\ncloud: emulated\n"


def test_aws_applies_plans_nothing_and_destroys(project, isolating_runtime):
    spec = ENDS + "    steps: [apply, plan -detailed-exitcode, destroy]"
    folder = project(case("a", SMALL, spec))
    cells = folder.run().cells
    assert [(cell["outcome"], cell["cloud"], cell["refused"]) for cell in cells] == [
        ("pass", "emulated", [])
    ] * 2
    [[version, platforms]] = Lock.read(folder.root / "matrix.lock").builds["moto"].items()
    assert (cells[0]["emulator"]["version"], cells[0]["emulator"]["sha256"]) == (
        version,
        platforms["noarch"].sha256,
    )


def test_state_lasts_for_a_cell_and_what_the_emulator_lacks_is_blocked(project):
    reads = 'data "aws_ssm_parameter" "a" {\n name = "a"\n}\n'
    reads += 'output "a" {\n value = nonsensitive(data.aws_ssm_parameter.a.value)\n}\n'
    files = case("a-after", reads, AWS + "prior: {dir: before}\nexpect: {outputs: {}}")
    files |= {"cases/a-after/before/main.tf": SMALL} | case("b-fresh", reads, AWS)
    simulation = """
        data "aws_iam_principal_policy_simulation" "a" {
          action_names      = ["s3:GetObject"]
          policy_source_arn = "arn:aws:iam::123456789012:user/a"
        }
    """
    files |= case("c-operation", simulation, AWS)
    files |= case("d-service", 'data "aws_outposts_sites" "a" {}', AWS)
    after, fresh, *lacking = project(files).run("-j1").cells
    assert (after["outputs"], after["stubs"]) == ({"a": "arn:aws:s3:::example"}, [])
    assert (fresh["outcome"], "couldn't find" in str(fresh["diagnostics"])) == ("fail", True)
    for cell in lacking:
        assert (cell["outcome"], "the emulator does not implement" in cell["reason"]) == ("blocked", True)


def test_public_data_that_the_emulator_lacks_is_blocked(project):
    image = 'data "aws_ami" "%s" {\n owners = ["%s"]\n filter {\n name = "name"\n values = ["absent"]\n}\n}\n'
    public = image % ("a", "099720109477") + 'data "aws_ip_ranges" "a" {\n services = ["ec2"]\n}\n'
    public += 'data "aws_ssm_parameter" "a" {\n name = "/aws/service/absent"\n}\n'
    files = case("a-public", public, AWS) | case("b-own", image % ("a", "self"), AWS)
    public, own = project(files).run().cells
    assert public["not_run"]["data_sources"] == ["aws_ami", "aws_ip_ranges", "aws_ssm_parameter"]
    assert (own["outcome"], own["refused"]) == ("fail", [])


def test_an_unknown_image_is_blocked_but_a_deleted_one_is_gone(project):
    instance = """
        resource "aws_instance" "a" {
          ami           = "ami-0123456789abcdef0"
          instance_type = "t3.micro"
          root_block_device { volume_size = 20 }
        }
    """
    image = 'resource "aws_ami" "a" {\n name = "mine"\n}\n'
    spec = AWS + "steps: [apply, destroy]"
    unknown, own = project(case("a", instance, spec) | case("b", image, spec)).run().cells
    assert (unknown["outcome"], own["outcome"], own["refused"]) == ("blocked", "pass", [])


def emulators_of(pid):
    """They are known by their mounts, which lie in the temporary folder that the run holds open."""
    found = []
    with suppress(OSError):
        held = [os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
        own = {f"/tmp/{Path(path).name}/" for path in held if Path(path).parent == Store().root / "tmp"}
        for process in processes_with("moto_program.py"):
            if any(folder in Path(f"/proc/{process.pid}/mountinfo").read_text() for folder in own):
                found.append(process)
    return found


def test_a_killed_run_leaves_no_emulator(project, isolating_runtime):
    main = SMALL + 'resource "time_sleep" "a" {\n create_duration = "10m"\n}'
    spec = "cloud: emulated\nproviders: {aws: 5.100.0, time: 0.13.1}\nsteps: apply"

    with project(case("a", main, spec)).start("tfmatrix", "run") as run:
        try:
            wait_until(lambda: len(emulators_of(run.pid)) >= 2, 240)  # the one that forks, and the cell's
            started = emulators_of(run.pid)
        finally:
            run.kill()
    wait_until(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in started))


@pytest.fixture(params=["sandbox", "docker"])
def isolation(request):
    """A runtime, an engine for its boxes, and the store."""
    need(works(request.param), f"the {request.param} runtime")
    program = real_program("terraform", "1.15.5")
    programs = {Build("terraform", Version.parse("1.15.5"), sha256=file_sha256(program)): program}
    with closing(Store()) as store, closing(start_runtime(request.param, store)) as runtime:
        yield runtime, programs, store


def signed(service):
    return (("authorization", f"AWS4-HMAC-SHA256 Credential=a/20260101/us-east-1/{service}/aws4_request"),)


def sns(account, action, **form):
    headers = (*signed("sns"), ("content-type", "application/x-www-form-urlencoded"))
    body = urlencode({"Action": action, **form}).encode()
    return account.answer(Request("POST", "sns.us-east-1.amazonaws.com", "/", headers, body), None)


def connects(shell, port):
    """With busybox's nc in a container, and with bash in the sandbox."""
    by_bash = f"bash -c ': >/dev/tcp/127.0.0.1/{port}'"
    return not shell.run(f"if command -v bash; then {by_bash}; else nc -w 1 127.0.0.1 {port}; fi").status


def test_neither_a_cell_nor_the_emulator_reaches_the_host_or_another_cell(isolation, tmp_path):
    runtime, programs, store = isolation
    build, reached = resolve_emulator(store, Lock(), Lock(), upgrade=False), []
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_server(str(tmp_path / "own"), family=socket.AF_UNIX),
        runtime.box(programs) as cell,
        runtime.box(programs) as other,
        Emulator(runtime, programs | {build: install_emulator(store, build)}, build) as emulator,
        Account(emulator) as account,
        Account(emulator) as others_account,
    ):
        other.listen(lambda connection: reached.append(connection.close()))
        ports = server.getsockname()[1], LISTENING_PORT
        for number, port in enumerate(ports):
            # moto delivers a topic's messages over HTTP, and fails the call when it cannot.
            topic = f"arn:aws:sns:us-east-1:123456789012:topic-{number}"
            sns(account, "CreateTopic", Name=f"topic-{number}")
            assert sns(account, "Publish", TopicArn=topic, Message="a").status == 200
            sns(account, "Subscribe", TopicArn=topic, Protocol="http", Endpoint=f"http://127.0.0.1:{port}/")
            assert sns(account, "Publish", TopicArn=topic, Message="a") is None
            assert not connects(cell.shell, port)
        assert b"topic-0" in sns(account, "ListTopics").body
        assert b"topic-0" not in sns(others_account, "ListTopics").body
        docker = os.environ.get("DOCKER_HOST", "").removeprefix("unix://") or "/run/docker.sock"
        for shell in (cell.shell, emulator._box.shell):
            paths = (docker, "/var/run/docker.sock", tmp_path / "own", other.host_tmp)
            assert [shell.run(f"[ -e {path} ]").status for path in paths] == [1] * 4
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        assert reached == []
        assert connects(other.side_shell(), LISTENING_PORT)
        wait_until(lambda: reached)


@pytest.mark.parametrize("isolation", ["sandbox"], indirect=True)
def test_a_new_bucket_keeps_the_tags_that_came_with_it(isolation):
    runtime, programs, store = isolation
    build = resolve_emulator(store, Lock(), Lock(), upgrade=False)
    host, tag = "example.s3.us-east-1.amazonaws.com", b"<Tag><Key>team</Key><Value>blue</Value></Tag>"
    creation = b"<CreateBucketConfiguration><Tags>%s</Tags></CreateBucketConfiguration>" % tag
    with (
        Emulator(runtime, programs | {build: install_emulator(store, build)}, build) as emulator,
        Account(emulator) as account,
    ):
        assert account.answer(Request("PUT", host, "/", signed("s3"), creation), None).status == 200
        assert b"blue" in account.answer(Request("GET", host, "/?tagging", signed("s3")), None).body


def test_the_host_runtime_has_no_emulator(project):
    cell = project(case("a", SMALL, AWS)).run("--runtime", "host").cell
    assert (cell["outcome"], "needs the sandbox" in cell["reason"]) == ("error", True)
