"""The command that mends a runtime. The wording of a failure picks only the advice, never an outcome."""

import re
import sys

_APPARMOR = (
    "On Ubuntu 24.04, AppArmor must allow bubblewrap: sudo apt install bubblewrap apparmor-profiles && "
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)
_START_DOCKER = (
    "Start Docker (sudo systemctl start docker), or for Podman: systemctl --user start podman.socket && "
    "export DOCKER_HOST=unix://$XDG_RUNTIME_DIR/podman/podman.sock"
    if sys.platform == "linux"
    else "Start Docker: open -a Docker"
)
# The first pattern that the failure matches gives the remedy.
_REMEDIES = {
    "docker": {
        "does not answer.*Permission denied": "Run `sudo usermod -aG docker $USER`, and log in again",
        "does not answer": _START_DOCKER,
        "could not be pulled": (
            "Run `docker login`, or name an image that you have: export TFMATRIX_BASE_IMAGE=NAME"
        ),
        "(?i)no space left": "See what fills Docker's disk: docker system df",
        "cgroup": "The daemon must be able to limit memory and processes. See its warnings: docker info",
        "": (
            "The base image needs a shell, tar and glibc. Take the default (unset TFMATRIX_BASE_IMAGE), "
            "or leave Docker out: export TFMATRIX_RUNTIME=sandbox"
        ),
    },
    "sandbox": {
        "needs Linux": "Use Docker: export TFMATRIX_RUNTIME=docker",
        "RTM_NEWADDR|setting up uid map": _APPARMOR,
        "is not installed": "Install it: sudo apt install bubblewrap, or sudo dnf install bubblewrap",
        "namespace|mount proc": (
            "Allow user namespaces: sudo sysctl -w user.max_user_namespaces=15000, and on Debian also "
            "kernel.unprivileged_userns_clone=1. A container must be started with --privileged"
        ),
        "": "Move the store to a disk on which programs may run: export TFMATRIX_CACHE=FOLDER",
    },
}


def remedy(runtime: str, failure: str) -> str:
    known = _REMEDIES.get(runtime, {})
    return next((advice for pattern, advice in known.items() if re.search(pattern, failure)), "")
