"""The one place where cells' processes start."""

import sys

from tfmatrix.errors import Fatal, MachineError, suggestion
from tfmatrix.runtime.base import Runtime
from tfmatrix.store.cache import Store

RUNTIMES = ("auto", "docker", "sandbox", "host")
_NEXT_STEP = "Start Docker, or allow user namespaces for bubblewrap. `tfmatrix doctor` shows what works."


def open_runtime(name: str, store: Store) -> Runtime:
    """`auto` takes Docker, else the sandbox. It never takes `host`, which has no isolation."""
    if name not in RUNTIMES:
        raise Fatal(f"There is no runtime '{name}'.", suggestion(name, RUNTIMES))
    problems = []
    for candidate in ("docker", "sandbox") if name == "auto" else (name,):
        try:
            return start_runtime(candidate, store)
        except MachineError as error:
            problems.append(f"The {candidate} runtime cannot be used: {error}.")
    raise Fatal("\n".join(problems), _NEXT_STEP, status=3)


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
