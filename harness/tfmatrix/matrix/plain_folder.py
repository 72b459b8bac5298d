"""The variant that a command runs: that of a case, or a plain folder with what the flags say of it."""

from pathlib import Path

from tfmatrix.errors import Fatal, suggestion
from tfmatrix.git import checkout_of
from tfmatrix.matrix.case_root import Expansion
from tfmatrix.matrix.cells import Hides
from tfmatrix.matrix.discovery import CASE_NAMES, spec_file
from tfmatrix.matrix.expand import LoadedCase, Variant
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.request import Request
from tfmatrix.spec.models import CaseSpec
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.workspace.root import root_of


def variant_at(
    project: Project,
    path: Path,
    request: Request,
    name: str | None = None,
    *,
    hides: Hides | None = None,
    needed: tuple[str, ...] = (),
    as_plain: bool = False,
) -> Variant:
    """The unjudged variant at `path`. With `as_plain`, a case.yaml there is passed over."""
    if not path.exists():
        raise Fatal(f"{path} does not exist.", "Name a case, or a folder of .tf files.")
    folder = path.resolve().parent if path.name.lower() in CASE_NAMES else path.resolve()
    in_project = project.matrix_path and folder.is_relative_to(project.root)
    case_path = None if as_plain else spec_file(folder, CASE_NAMES)
    is_own_case = in_project and case_path
    expansion = Expansion(
        root=project.root if in_project else checkout_of(folder) or folder.parent,
        resolver=project.resolver,
        matrix=project.lists,
        request=request,
        judged=False,
        top=project.root if is_own_case and not request.root else root_of(folder, request.root),
        hides=project.hides if is_own_case and project.hides == "nothing" else hides or "secrets",
        committed=request.committed() if hides == "private" else frozenset(),
        needed=needed,
    )
    if not case_path:
        spec = CaseSpec.model_construct(**dict(request.spec_at(path)))
        return _chosen(LoadedCase(folder, spec, expansion), name)
    if request.says_more_than_a_case:
        raise Fatal("Steps, inputs and --prior are for a plain folder.", "Set them in case.yaml.")
    return _chosen(LoadedCase.read(YamlFile.read(case_path), expansion), name)


def _chosen(case: LoadedCase, name: str | None) -> Variant:
    variants = {variant.name: variant for variant in case.variants}
    if name is None and len(variants) > 1 and "broken" not in variants:
        raise Fatal("This case has several variants.", f"Add --variant with one of: {', '.join(variants)}.")
    if name is not None and name not in variants:
        raise Fatal(f"There is no variant '{name}'.", suggestion(name, variants))
    return variants.get(name or "broken") or next(iter(variants.values()))
