"""A folder of .tf files and the flags that go with it, in the terms of a case."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tfmatrix.errors import Fatal, suggestion
from tfmatrix.matrix.discovery import CASE_NAMES, spec_file
from tfmatrix.matrix.expand import CaseFile, Expansion, Variant
from tfmatrix.matrix.input_flags import InputFlags, as_argument
from tfmatrix.matrix.project import Project
from tfmatrix.matrix.script import BadStep, Script
from tfmatrix.matrix.step_words import step_word
from tfmatrix.matrix.toolchains import VersionLists, parse_toolchain
from tfmatrix.model.toolchain import ENGINES
from tfmatrix.spec.models import StepSpec
from tfmatrix.spec.yaml_file import YamlFile
from tfmatrix.spec.yaml_text import flow
from tfmatrix.workspace.repository import config_files
from tfmatrix.workspace.root import checkout_of, root_of


@dataclass(frozen=True)
class FolderOptions:
    """What a case.yaml would say, given on the command line."""

    steps: Sequence[str] = ()  # each a command line, or a step's mapping in YAML
    inputs: InputFlags = field(default_factory=InputFlags)
    prior: Sequence[str] = ()
    timeout: float | None = None
    cloud: str | None = None
    root: Path | None = None  # the folder that its cells may read

    def settings(self, path: Path) -> dict[str, Any]:
        """The keys of a case, without the inputs. Folders are absolute."""
        steps = self._steps(path)
        if not (steps and all(isinstance(step, dict) and "dir" in step for step in steps)):
            config_folder(path)
        prior, before = parse_prior(self.prior, path.resolve())
        seconds = int(self.timeout) if self.timeout and self.timeout == int(self.timeout) else self.timeout
        prior |= {"dir": str(before)} if before else {}
        settings = {"timeout": seconds, "prior": prior, "cloud": self.cloud, "steps": steps}
        return {key: value for key, value in settings.items() if value}

    def command(self, *words: str) -> str:
        """The command line that gives these options again, without the values of variables."""
        own = [word for flag in self.prior for word in ("--prior", flag)]
        own += ["--timeout", f"{self.timeout:g}"] if self.timeout else []
        own += ["--cloud", self.cloud] if self.cloud else []
        own += ["--root", as_argument(self.root)] if self.root else []
        steps = [f"--step {step_word(_step_file(step).data(), step)}" for step in self.steps]
        return " ".join([self.inputs.together().command(*words, *own), *steps])

    def _steps(self, path: Path) -> list[Any]:
        files = list(map(_step_file, self.steps))
        specs = [file.load(StepSpec) for file in files]
        try:
            Script(specs)
        except BadStep as error:
            raise Fatal(f"--step '{self.steps[error.index]}': {error}") from None
        steps = [file.data() for file in files]
        for step, spec in zip(steps, specs, strict=True):
            step |= {"dir": str(config_folder(path / spec.dir))} if spec.dir else {}
        return [step["run"] if step.keys() == {"run"} else step for step in steps]


def _step_file(step: str) -> YamlFile:
    return YamlFile.parse(Path("--step"), step if step.lstrip().startswith("{") else flow({"run": step}))


def variant_at(
    project: Project, path: Path, name: str | None, flags: VersionLists, options: FolderOptions
) -> Variant:
    """The unjudged variant of the case at `path`. A plain folder is a case that says what `options` do."""
    if not path.exists():
        raise Fatal(f"{path} does not exist.", "Name a case, or a folder of .tf files.")
    folder = path.resolve().parent if path.name.lower() in CASE_NAMES else path.resolve()
    in_project = project.matrix_path and folder.is_relative_to(project.root)
    top = root_of(folder, options.root)
    named = project.root if in_project else checkout_of(folder) or folder.parent  # only what names start from
    expansion = Expansion(
        named, project.resolver, project.lists, flags, False, None, options.timeout, top, bool(options.root)
    )
    if case_path := spec_file(folder, CASE_NAMES):
        if options != FolderOptions(timeout=options.timeout, root=options.root):
            raise Fatal("Steps, inputs and --prior are for a plain folder.", "Set them in case.yaml.")
        file = YamlFile.read(case_path)
        expansion = replace(expansion, top=project.root if in_project and not options.root else top)
    else:
        settings = options.settings(path)
        file = YamlFile.parse(folder / "(the flags)", flow(settings))
        parts = [settings.get("prior"), *settings.get("steps", ())]
        own = tuple(Path(part["dir"]) for part in parts if isinstance(part, dict) and "dir" in part)
        expansion = replace(expansion, given=options.inputs.together().inputs, own=own)
    variants = {variant.name: variant for variant in CaseFile(file, expansion).variants}
    if name is None and len(variants) > 1 and "broken" not in variants:
        raise Fatal("This case has several variants.", f"Add --variant with one of: {', '.join(variants)}.")
    if name is not None and name not in variants:
        raise Fatal(f"There is no variant '{name}'.", suggestion(name, variants))
    return variants.get(name or "broken") or next(iter(variants.values()))


def config_folder(path: Path) -> Path:
    if not path.is_dir():
        raise Fatal(f"{path} is not a folder.", "Name the folder that holds the .tf files.")
    if not config_files(path):
        raise Fatal(f"{path} holds no .tf file.", "Name the root module's own folder.")
    return path.resolve()


def parse_prior(flags: Iterable[str], folder: Path) -> tuple[dict[str, Any], Path | None]:
    """The `prior` key less its `dir`, and that folder: in the reproduction, beside it, or from here."""
    given = {
        name.removeprefix("hashicorp/"): value
        if isinstance(value, str)
        else f"{value.text}@{value.path.absolute()}"
        if value.path
        else value.text
        for name, value in parse_toolchain("--prior", ",".join(flags), plain=("dir",)).items()
    }
    found = None
    if written := given.pop("dir", None):
        places = [base / written for base in (folder, Path(), folder.parent)]
        found = config_folder(next((place for place in places if place.is_dir()), Path(written)))
    prior: dict[str, Any] = {name: given.pop(name) for name in ENGINES if name in given}
    return prior | ({"providers": given} if given else {}), found
