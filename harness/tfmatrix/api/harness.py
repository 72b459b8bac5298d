"""`Harness`: everything that the command line does, as methods that return data and print nothing."""

from tfmatrix.api.authoring import AuthoringMethods
from tfmatrix.api.bisect import BisectMethods
from tfmatrix.api.check import CheckMethods
from tfmatrix.api.diff import DiffMethods
from tfmatrix.api.doctor import DoctorMethods
from tfmatrix.api.engines import EngineMethods
from tfmatrix.api.run import RunMethods
from tfmatrix.api.shrink import ShrinkMethods
from tfmatrix.api.store import StoreMethods


class Harness(
    RunMethods,
    AuthoringMethods,
    BisectMethods,
    ShrinkMethods,
    CheckMethods,
    DiffMethods,
    EngineMethods,
    StoreMethods,
    DoctorMethods,
):
    """Runs, checks, compares, bisects, shrinks and records.

    Each call opens and closes what it needs. Within `with Harness() as harness`, calls share it, which is
    quicker. Bad input raises `Fatal`.
    """
