"""`Harness`: everything that the command line does, as methods that return data and print nothing."""

from tfmatrix.api.authoring import AuthoringMethods
from tfmatrix.api.bisect import BisectMethods
from tfmatrix.api.check import CheckMethods
from tfmatrix.api.diff import DiffMethods
from tfmatrix.api.engines import EngineMethods
from tfmatrix.api.run import RunMethods
from tfmatrix.api.store import StoreMethods


class Harness(
    RunMethods, AuthoringMethods, BisectMethods, CheckMethods, DiffMethods, EngineMethods, StoreMethods
):
    """Runs, checks, compares, bisects and records.

    Each call opens and closes what it needs. Within `with Harness() as harness`, calls share it, which is
    quicker. Bad input raises `Fatal`.
    """
