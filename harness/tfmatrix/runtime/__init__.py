"""The one place where cells' processes start."""

import hashlib
import re
import sys
from contextlib import ExitStack, closing

from tfmatrix.errors import Fatal, MachineError, suggestion
from tfmatrix.model.toolchain import Build
from tfmatrix.model.tree import Entry
from tfmatrix.model.versions import Version
from tfmatrix.runtime.base import Runtime
from tfmatrix.store.cache import Store

RUNTIMES = ("auto", "docker", "sandbox", "host")
ISOLATING = ("docker", "sandbox")  # in the order in which `auto` tries them
_TRIAL_PROGRAM = b"#!/bin/sh\nexec cat trial\n"
_APPARMOR = (
    "On Ubuntu 24.04, AppArmor must allow bubblewrap: sudo apt install bubblewrap apparmor-profiles && "
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)
_START_DOCKER = (
    "Start Docker (sudo systemctl start docker), or for Podman: systemctl --user start podman.socket && "
    "export DOCKER_HOST=unix://$XDG_RUNTIME_DIR/podman/podman.sock"
    if sys.platform == "linux"
    else "Start Docker: open -a Docker"
)
# The first pattern that the failure matches gives the remedy.
_REMEDIES = {
    "docker": {
        "does not answer.*Permission denied": "Run `sudo usermod -aG docker $USER`, and log in again",
        "does not answer": _START_DOCKER,
        "could not be pulled": (
            "Run `docker login`, or name an image that you have: export TFMATRIX_BASE_IMAGE=NAME"
        ),
        "(?i)no space left": "See what fills Docker's disk: docker system df",
        "cgroup": "The daemon must be able to limit memory and processes. See its warnings: docker info",
        "": (
            "The base image needs a shell, tar and glibc. Take the default (unset TFMATRIX_BASE_IMAGE), "
            "or leave Docker out: export TFMATRIX_RUNTIME=sandbox"
        ),
    },
    "sandbox": {
        "needs Linux": "Use Docker: export TFMATRIX_RUNTIME=docker",
        "RTM_NEWADDR|setting up uid map": _APPARMOR,
        "is not installed": "Install it: sudo apt install bubblewrap, or sudo dnf install bubblewrap",
        "namespace|mount proc": (
            "Allow user namespaces: sudo sysctl -w user.max_user_namespaces=15000, and on Debian also "
            "kernel.unprivileged_userns_clone=1. A container must be started with --privileged"
        ),
        "": "Move the store to a disk on which programs may run: export TFMATRIX_CACHE=FOLDER",
    },
}


class NoRuntime(Fatal):
    """No runtime that was asked for can be used. `failures` has each one's reason."""

    def __init__(self, failures: dict[str, str]) -> None:
        told = [f"The {n} runtime cannot be used: {why}.\n  {remedy(n, why)}" for n, why in failures.items()]
        super().__init__("\n".join(told), "`tfmatrix doctor` shows what works.", status=3)
        self.failures = failures


def open_runtime(name: str, store: Store) -> Runtime:
    """`auto` takes Docker if a box works there, else the sandbox. It never takes `host`."""
    if name not in RUNTIMES:
        raise Fatal(f"There is no runtime '{name}'.", suggestion(name, RUNTIMES))
    failures = {}
    for candidate in ISOLATING if name == "auto" else (name,):
        try:
            with ExitStack() as unless_it_works:
                runtime = unless_it_works.enter_context(closing(start_runtime(candidate, store)))
                if name == "auto":
                    _try_a_box(runtime, store)
                unless_it_works.pop_all()
            return runtime
        except MachineError as error:
            failures[candidate] = str(error)
    raise NoRuntime(failures)


def start_runtime(name: str, store: Store) -> Runtime:
    if name == "docker":
        from tfmatrix.runtime.docker import Docker

        return Docker(store)
    if name == "host":
        from tfmatrix.runtime.local import Host

        return Host(store)
    if sys.platform != "linux":
        raise MachineError("it needs Linux")
    from tfmatrix.runtime.sandbox import Sandbox

    return Sandbox(store)


def _try_a_box(runtime: Runtime, store: Store) -> None:
    """Do what a cell does, with a script for its engine: a daemon that answers may fail at any of it."""
    build = Build(
        "terraform", Version.parse("0.0.0-trial"), sha256=hashlib.sha256(_TRIAL_PROGRAM).hexdigest()
    )
    with store.temporary_folder() as folder:
        (program := folder / "program").write_bytes(_TRIAL_PROGRAM)
        program.chmod(0o755)
        with runtime.box({build: program}) as box:
            box.put({"trial": Entry(b"ran")})
            box.shell.output(f"cd {box.root} && {box.program(build)} >{box.tmp}/trial")


def remedy(runtime: str, failure: str) -> str:
    known = _REMEDIES.get(runtime, {})
    return next((advice for pattern, advice in known.items() if re.search(pattern, failure)), "")
