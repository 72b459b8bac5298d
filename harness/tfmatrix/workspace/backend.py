"""A root module's backend: where a local one keeps its state, and the edit that replaces any."""

from collections.abc import Iterator

from tfmatrix.hcl.blocks import Block
from tfmatrix.hcl.edits import Edit
from tfmatrix.hcl.modules import Module
from tfmatrix.model.configuration import BackendKind


def backend_of(module: Module) -> Block | None:
    """An override replaces the block as a whole."""
    blocks = [block for _, block in module.settings("backend", "cloud")]
    return blocks[-1] if blocks else None


def kind_of(backend: Block) -> BackendKind:
    if backend.labels != ("local",):
        return "remote"
    places = (backend.literal(name) or "" for name in ("path", "workspace_dir"))
    return "absolute" if any(place.startswith("/") for place in places) else "local"


def state_places(module: Module) -> list[str | None]:
    """Where the engine looks for states, from the root module. None stands for a computed place."""
    backend = backend_of(module)
    settings = backend.attributes if backend and kind_of(backend) == "local" else {}
    return [
        default if name not in settings else settings[name].text if settings[name].is_literal else None
        for name, default in (("path", "terraform.tfstate"), ("workspace_dir", "terraform.tfstate.d"))
    ]


def replacing_edits(module: Module, state: str) -> Iterator[Edit]:
    """In place: a file of our own would show in `fileset`."""
    for file, settings in module.blocks("terraform"):
        for block in (block for block in settings.blocks if block.kind in ("backend", "cloud")):
            if file.endswith(".json"):
                value = settings.attributes[block.kind]
                yield Edit(file, value.key_start, value.end, f'"backend": {{"local": {{"path": "{state}"}}}}')
            elif block.span:
                yield Edit(file, block.span[0], block.span[2], f'backend "local" {{ path = "{state}" }}')
