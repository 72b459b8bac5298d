import os
import shutil

import pytest


def program(*names: str) -> str:
    """The first of these on PATH. Without one the test skips, except in CI, which must have it."""
    for name in names:
        if path := shutil.which(name):
            return path
    stop = pytest.fail.Exception if os.environ.get("CI") == "true" else pytest.skip.Exception
    raise stop(f"{names[0]} is not on PATH")
