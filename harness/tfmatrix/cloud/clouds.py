"""What the clouds of one run's cells share: the authority and the emulator, each made when first needed."""

import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

from tfmatrix.data import is_offline
from tfmatrix.errors import MachineError
from tfmatrix.model.steps import CloudInputs, Step
from tfmatrix.model.toolchain import Build
from tfmatrix.runtime.base import Box, Programs, Runtime
from tfmatrix.store.cache import Store
from tfmatrix.store.emulator import install_emulator

if TYPE_CHECKING:
    from tfmatrix.cloud.authority import Authority
    from tfmatrix.cloud.cell_cloud import CellCloud
    from tfmatrix.cloud.emulator import Emulator


def needs_cloud(step: Step) -> bool:
    """Whether it is worth a listener. A call made without one fails all the same, but has no name."""
    return (
        step.inputs.cloud != CloudInputs()
        or "terraform_remote_state" in step.target.config.data_sources
        or not all(is_offline(build.name) or build.schema for build in step.target.toolchain.providers)
    )


class Clouds(ExitStack):
    """Opens cells' clouds. Threads may share it."""

    def __init__(self, store: Store, runtime: Runtime) -> None:
        super().__init__()
        self._store = store
        self._runtime = runtime
        self._authority: Authority | None = None
        self._emulators: dict[Build, Emulator | MachineError] = {}
        self._making = threading.Lock()
        self._starting = threading.Lock()

    def open(self, box: Box, inputs: CloudInputs, programs: Programs) -> "CellCloud":
        """`programs` are the cell's."""
        from tfmatrix.cloud.authority import Authority
        from tfmatrix.cloud.cell_cloud import CellCloud

        emulator = self._emulator(inputs.emulator, programs) if inputs.emulator else None
        with self._making:
            self._authority = self._authority or Authority()
        return CellCloud(box, self._authority, inputs.replies, emulator)

    def _emulator(self, build: Build, programs: Programs) -> "Emulator":
        from tfmatrix.cloud.emulator import Emulator

        if not (self._runtime.isolates and self._runtime.shares_sockets):
            raise MachineError("the emulator needs the sandbox, or a Docker daemon on this Linux machine")
        with self._starting:
            if build not in self._emulators:
                engine = next(iter(programs))
                try:
                    own = {engine: programs[engine], build: install_emulator(self._store, build)}
                    self._emulators[build] = self.enter_context(Emulator(self._runtime, own, build))
                except MachineError as error:  # tried once a run, not once a cell
                    self._emulators[build] = error
        if isinstance(emulator := self._emulators[build], MachineError):
            raise emulator
        return emulator
