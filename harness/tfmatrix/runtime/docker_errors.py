"""The Docker SDK's errors, as trouble with the machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from docker.errors import APIError, DockerException

from tfmatrix.errors import MachineError


@contextmanager
def daemon_errors() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise MachineError(f"Docker refused: {error.explanation}") from error
    except (DockerException, OSError) as error:  # requests' errors are OSErrors
        raise MachineError(f"Docker does not answer ({_root_cause(error)})") from error


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(getattr(error, "strerror", None) or error)
