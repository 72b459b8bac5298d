"""The modules of a loaded configuration, as one engine reads them."""

import posixpath

from tfmatrix import limits
from tfmatrix.engine.eras import Era
from tfmatrix.hcl.modules import Module, config_names
from tfmatrix.model.configuration import Configuration
from tfmatrix.model.steps import Target
from tfmatrix.model.tree import joined

Calls = tuple[str, ...]  # the names of the module blocks that lead from the root to a module
_MOST_LINK_HOPS = 40


def module_calls(target: Target) -> dict[Calls, Module]:
    return modules_of(target.config, with_tofu=Era.of(target.toolchain.engine).reads_tofu_files)


def modules_of(config: Configuration, *, with_tofu: bool) -> dict[Calls, Module]:
    """The root first. A module that is called twice is there twice."""
    names: dict[str, list[str]] = {folder: [] for folder in config.modules}
    for path in config.tree:
        names.get(posixpath.dirname(path) or ".", []).append(posixpath.basename(path))
    modules = {}
    for folder in names:
        paths = (joined(folder, name) for name in config_names(names[folder], with_tofu=with_tofu))
        real = {path: config.tree.get(followed(config, path)) for path in paths}
        modules[folder] = Module(folder, {p: e.data for p, e in real.items() if e and e.kind != "folder"})
    found: dict[Calls, Module] = {(): modules[config.root]}
    waiting: list[Calls] = [()]
    while waiting and len(found) < limits.MODULES:
        calls = waiting.pop(0)
        for (name,), arguments in found[calls].merged("module").items():
            source = arguments["source"].value.text if "source" in arguments else "/"
            child = modules.get(followed(config, joined(found[calls].folder, source.replace("\\", "/"))))
            if child and len(calls) < limits.SPEC_DEPTH:
                found[*calls, name] = child
                waiting.append((*calls, name))
    return found


def followed(config: Configuration, path: str) -> str:
    """Where a link in the tree leads."""
    for _ in range(_MOST_LINK_HOPS):
        if (entry := config.tree.get(path)) and entry.kind == "link":
            path = joined(posixpath.dirname(path), entry.data.decode(errors="replace"))
    return path
