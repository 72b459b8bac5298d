"""The one place where cells' processes start."""

import hashlib
import sys
from contextlib import ExitStack, closing

from tfmatrix.errors import Fatal, MachineError, suggestion
from tfmatrix.model.toolchain import Build
from tfmatrix.model.tree import Entry
from tfmatrix.model.versions import Version
from tfmatrix.runtime.base import Runtime
from tfmatrix.runtime.remedies import remedy
from tfmatrix.store.cache import Store

RUNTIMES = ("auto", "docker", "sandbox", "host")
ISOLATING = ("docker", "sandbox")  # in the order in which `auto` tries them
_TRIAL_PROGRAM = b"#!/bin/sh\nexec cat trial\n"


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
        from tfmatrix.runtime.host import Host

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
