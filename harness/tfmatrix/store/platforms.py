"""Platforms, named as the vendors name them."""

import os
import platform
import sys

from tfmatrix.errors import Fatal, suggestion

PLATFORMS = ("linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64")
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def checked_platform(name: str) -> str:
    if name not in PLATFORMS:
        raise Fatal(f"There are no builds for the platform '{name}'.", suggestion(name, PLATFORMS))
    return name


def platform_for(runtime: str) -> str:
    """Containers and the sandbox always take Linux builds."""
    machine = platform.machine().lower()
    system = sys.platform if runtime == "host" else "linux"
    native = f"{system}_{_ARCHITECTURES.get(machine, machine)}"
    return checked_platform(os.environ.get("TFMATRIX_PLATFORM") or native)
