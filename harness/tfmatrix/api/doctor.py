"""`Harness.doctor`."""

from typing import TYPE_CHECKING

from tfmatrix.api.base import HarnessBase

if TYPE_CHECKING:
    from tfmatrix.doctor import DoctorReport


class DoctorMethods(HarnessBase):
    """Examines the machine."""

    def doctor(self) -> "DoctorReport":
        """Run a cell in each runtime and verify a build from each source. Nothing goes into history."""
        from tfmatrix.doctor import examine

        with self:
            return examine(self.project)
