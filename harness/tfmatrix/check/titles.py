"""What an engine or a provider is called in a sentence."""

from tfmatrix.model.names import Release
from tfmatrix.model.toolchain import short_name


def title(package: str, version: object = "") -> str:
    return str(Release(short_name(package), str(version)))
