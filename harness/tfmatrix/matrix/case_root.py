"""Each case's root: which files it may name, and how they are loaded."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tfmatrix.engine.commands import words_in_environment
from tfmatrix.matrix.cells import Hides
from tfmatrix.matrix.request import Request
from tfmatrix.matrix.toolchains import VersionLists
from tfmatrix.model.configuration import Configuration
from tfmatrix.spec.models import CaseSpec, StepSpec, VariantSpec
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.store.resolver import Resolver
from tfmatrix.workspace.configuration import Loader
from tfmatrix.workspace.root import Root, root_of


@dataclass(frozen=True)
class Expansion:
    """What all cases of a command share."""

    root: Path  # where the cases' names start from
    resolver: Resolver
    matrix: VersionLists
    request: Request = field(default_factory=Request)
    judged: bool = True  # False: the rules are ignored, and all that can be compared is read
    top: Path | None = None  # the root that cells may read, where that is not `root`
    hides: Hides = "secrets"
    committed: frozenset[str] = frozenset()  # as `Request.committed` gives it, where that matters
    needed: tuple[str, ...] = ()  # what cells get from the start, beyond their modules' folders
    loading: Callable[[Loader], Loader] = lambda loader: loader  # how a command loads modules otherwise
    withheld: Mapping[Path, str] = field(default_factory=dict)  # what `new` did not copy, and why
    notices: list[str] | None = None  # where given, a matrix too narrow for a case is told here, and no error

    @property
    def flags(self) -> VersionLists:
        return self.request.versions


class CaseRoot:
    """A case may be a stranger's, so by itself it can name no root beyond the project's repository."""

    def __init__(self, folder: Path, spec: CaseSpec, expansion: Expansion, file: YamlFile | None) -> None:
        self._expansion = expansion
        self._top = widest = expansion.top or expansion.root
        if file and spec.root and not expansion.request.root:
            self._top = (folder / spec.root).resolve()
            if not (folder.is_relative_to(self._top) and self._top.is_relative_to(root_of(widest))):
                problem = f"'{spec.root}' must hold the case, and lie within {root_of(widest)}."
                raise file.error(["root"], problem, "Copy what the case needs into its folder.")
            widest = min(widest, self._top)
        self._named = Root(widest, (folder,))
        variants = list(spec.merged_variants().values())
        steps = [step for variant in variants for step in variant.steps]
        # Flags may name folders anywhere.
        others = [] if file else [*steps, *filter(None, (variant.prior for variant in variants))]
        self._own = tuple(Path(other.dir) for other in others if other.dir)
        parts: list[VariantSpec | StepSpec] = [*variants, *steps]
        commands = [f"{step.run}\n{step.stdin or ''}" for step in steps]
        inputs = [flag for variant in variants for flag in variant.var_flags]
        for part in parts:
            commands += [word for entry in part.env.items() for word in words_in_environment(*entry)]
            inputs += [repr([part.vars, part.env]), *(self._text(folder / path) for path in part.var_files)]
        loader = Loader(
            self._top,
            expansion.resolver.module,
            own=(folder, *self._own),
            commands="\n".join(commands),
            inputs="\n".join(inputs),
            needed=expansion.needed,
            asks_git=expansion.hides == "private",
        )
        self._loader = expansion.loading(loader)

    def refusal(self, path: Path) -> str | None:
        """Why the case may not name a resolved path, if it may not."""
        if any(path.is_relative_to(own) for own in self._own):
            return None
        if not path.is_relative_to(self._named.top):
            return "lies outside the project"
        return self._named.refusal(path.relative_to(self._named.top).as_posix(), is_folder=path.is_dir())

    def load(self, folder: Path, *, with_tofu: bool) -> Configuration:
        if folder in self._own and not folder.is_relative_to(self._top):
            loader = replace(self._loader, top=root_of(folder))
            config = loader.load(folder, with_tofu=with_tofu)
            # Two roots may have one name.
            return replace(config, top=f"{loader.top.parent.name}-{config.top}")
        config = self._loader.load(folder, with_tofu=with_tofu)
        more = {os.path.relpath(path, self._top): why for path, why in self._expansion.withheld.items()}
        return replace(config, withheld={**config.withheld, **more}) if more else config

    def _text(self, file: Path) -> str:
        """A variable file's text; nothing if the case may not read it, which is told later."""
        data = self._expansion.request.files.get(str(file), b"")
        is_readable = os.path.isfile(file) and os.access(file, os.R_OK)
        if not data and is_readable and not self.refusal(file.resolve()):
            data = file.read_bytes()
        return data.decode(errors="replace")
