"""A case's root: which files it may name, and the loader of its configurations."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfmatrix.model.configuration import Configuration
from tfmatrix.spec.models import CaseSpec, StepSpec, VariantSpec
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.workspace.configuration import Loader
from tfmatrix.workspace.root import Root, root_of

if TYPE_CHECKING:
    from tfmatrix.matrix.expand import Expansion


class CaseRoot:
    """A case may be a stranger's, so by itself it can name no root beyond the project's repository."""

    def __init__(self, file: YamlFile, spec: CaseSpec, expansion: "Expansion") -> None:
        folder = file.path.parent
        self._expansion = expansion
        self._top = widest = expansion.top or expansion.root
        if spec.root and not expansion.is_named:
            self._top = (folder / spec.root).resolve()
            if not (folder.is_relative_to(self._top) and self._top.is_relative_to(root_of(widest))):
                problem = f"'{spec.root}' must hold the case, and lie within {root_of(widest)}."
                raise file.error(["root"], problem, "Copy what the case needs into its folder.")
            widest = min(widest, self._top)
        self._named = Root(widest, (folder,))
        variants = spec.merged_variants().values()
        steps = [step for variant in variants for step in variant.steps]
        parts: list[VariantSpec | StepSpec] = [*variants, *steps]
        flags = [value for part in parts for name, value in part.env.items() if "TF_CLI_ARGS" in name]
        values = (
            [(p.vars, p.env) for p in parts],
            [v.var_flags for v in variants],
            expansion.given,
        )
        files = (folder / path for part in parts for path in part.var_files)
        self._loader = Loader(
            self._top,
            expansion.resolver.module,
            own=(folder, *expansion.own),
            is_named=expansion.is_named or bool(spec.root),
            commands="\n".join([*flags, *(f"{s.run}\n{s.stdin or ''}" for s in steps)]).encode(
                errors="replace"
            ),
            inputs=repr(values).encode() + b"".join(f.read_bytes() for f in files if self._may_read(f)),
        )

    def refusal(self, path: Path) -> str | None:
        """Why the case may not name a resolved path, if it may not."""
        if any(path.is_relative_to(own) for own in self._expansion.own):
            return None
        if not path.is_relative_to(self._named.top):
            return "lies outside the project"
        return self._named.refusal(path.relative_to(self._named.top).as_posix(), is_folder=path.is_dir())

    def load(self, folder: Path, *, with_tofu: bool) -> Configuration:
        if folder in self._expansion.own and not folder.is_relative_to(self._top):
            loader = replace(self._loader, top=root_of(folder), is_named=False)
            config = loader.load(folder, with_tofu=with_tofu)
            # Two roots may have one name.
            return replace(config, top=f"{loader.top.parent.name}-{config.top}")
        config = self._loader.load(folder, with_tofu=with_tofu)
        more = {os.path.relpath(path, self._top): why for path, why in self._expansion.withheld.items()}
        return replace(config, withheld={**config.withheld, **more}) if more else config

    def _may_read(self, file: Path) -> bool:
        return os.path.isfile(file) and os.access(file, os.R_OK) and not self.refusal(file.resolve())
