"""A root module's backend: where a local one keeps its state, and the edit that replaces any."""

from dataclasses import replace

from tfmatrix.hcl.blocks import Block
from tfmatrix.hcl.edits import Edit, edited_files
from tfmatrix.hcl.modules import Module
from tfmatrix.model.configuration import BackendKind, Configuration
from tfmatrix.workspace.layout import STATE_FILE


def backend_of(module: Module) -> Block | None:
    """Its `backend` or `cloud` block. An override replaces that as a whole."""
    blocks = [block for _, block in module.settings("backend", "cloud")]
    return blocks[-1] if blocks else None


def backend_kind(backend: Block) -> BackendKind:
    if backend.labels != ("local",):
        return "remote"
    places = (backend.literal(name) or "" for name in ("path", "workspace_dir"))
    return "absolute" if any(place.startswith("/") for place in places) else "local"


def state_place(module: Module) -> str | None:
    """Where the engine looks for the state, from the root module; None if that is computed."""
    backend = backend_of(module)
    if backend and backend_kind(backend) == "local" and "path" in backend.attributes:
        return backend.literal("path")
    return STATE_FILE


def with_local_backend(config: Configuration, state: str, *, with_tofu: bool) -> Configuration:
    """The configuration with a local backend at the path `state`.

    A file of our own would show in `fileset`.
    """
    module, edits = Module.in_tree(config.tree, config.root, with_tofu=with_tofu), []
    for file, settings in module.blocks("terraform"):
        for block in (block for block in settings.blocks if block.kind in ("backend", "cloud")):
            if file.endswith(".json"):
                value = settings.attributes[block.kind]
                text = f'"backend": {{"local": {{"path": "{state}"}}}}'
                edits.append(Edit(file, value.key_start, value.end, text.encode()))
            elif block.span:
                edits.append(Edit(file, *block.span, f'backend "local" {{ path = "{state}" }}'.encode()))
    return replace(config.with_files(edited_files(module.files, edits, keep_lines=True)), backend=None)
