"""Each form of a secret goes through `new`, `bisect`, `shrink`, `check` and `diff`, and none shows it."""

import json
import stat

import pytest
import yaml

from tests.secrets.test_secret_forms import FORMS, QUOTED, everything, leaks
from tfmatrix import Harness

NO_STEPS = "check and diff take no --step"
CANNOT_BE_GIVEN = {
    ("new", "own-state"): "new copies no state that --state does not name",
    ("new", "remote-state"): "new copies no state that --state does not name",
    ("new", "old-remote-state"): "new copies no state that --state does not name",
    ("check", "own-state"): "check takes a state only from --state",
    ("check", "remote-state"): "check makes up what a remote state holds",
    ("check", "old-remote-state"): "check makes up what a remote state holds",
    ("check", "state-by-another-name"): "check makes up what a remote state holds",
    ("check", "step-flag"): NO_STEPS,
    ("check", "step-vars"): NO_STEPS,
    ("check", "step-file"): NO_STEPS,
    ("check", "test-directory"): NO_STEPS,
    ("check", "handed-on"): "only a case has inputs_from",
    ("check", "reply"): "only a case has replies",
    ("diff", "own-state"): "diff takes a state only from --state",
    ("diff", "step-flag"): NO_STEPS,
    ("diff", "step-vars"): NO_STEPS,
    ("diff", "step-file"): NO_STEPS,
    ("diff", "test-directory"): NO_STEPS,
    ("diff", "test-json"): "diff runs no test file",
    ("diff", "test-file"): "diff runs no test file",
    ("diff", "handed-on"): "only a case has inputs_from",
    ("diff", "reply"): "only a case has replies",
}
# To shrink to the end takes seconds. The other forms are stopped early, and write the best result so far.
SHRUNK_TO_THE_END = {"escaped-dollar", "exponent", "base64", "step-flag", "marked-by-call"}
TWO_RELEASES = ">= 1.14.9, <= 1.15.5"
KEYS_WITHOUT_A_FLAG = {"inputs_from", "replies"}


def forms_for(command):
    return [name for name in FORMS if (command, name) not in CANNOT_BE_GIVEN]


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def as_flags(settings):
    """The flags that say what these settings of a case.yaml say of the folder `in`."""
    flags = []
    for key, value in settings.items():
        if key == "vars":
            flags += [f"--var={name}={as_text(given)}" for name, given in value.items()]
        elif key == "var_flags":
            flags += [f"--var={assignment}" for assignment in value]
        elif key == "env":
            flags += [f"--env={name}={given}" for name, given in value.items()]
        elif key == "files":
            flags += [f"--file={place}=in/{source}" for place, source in value.items()]
        elif key == "steps":
            flags += [f"--step={as_text(step)}" for step in value]
        else:
            assert key == "state", f"no flag is known for {key}"
            flags.append(f"--state=in/{value}")
    return flags


def given(project, name, *, with_steps=True):
    """A project with the form in its folder `in`, and the flags that go with it."""
    main, spec, more = FORMS[name]
    settings = yaml.safe_load(spec) or {}
    files = {"main.tf": main, **more}
    if KEYS_WITHOUT_A_FLAG.intersection(settings):
        files["case.yaml"], settings = spec, {}
    if not with_steps:
        settings.pop("steps", None)
    if any(not isinstance(value, str) for value in settings.get("vars", {}).values()):
        # Without a type, the engine takes a flag's value as text.
        files["main.tf"] = main.replace('variable "s" {}', 'variable "s" { type = any }')
    return project({f"in/{path}": text for path, text in files.items()}), as_flags(settings)


@pytest.fixture
def in_words_and_json(monkeypatch):
    """Runs a command's cells once, and prints the result both ways."""

    def run(folder, command, *arguments):
        results, method = [], getattr(Harness, command)

        def once(*positional, **keywords):
            if not results:
                results.append(method(*positional, **keywords))
            return results[0]

        monkeypatch.setattr(Harness, command, once)
        return folder.cli(command, *arguments, "--verbose"), folder.cli(command, *arguments, "--json")

    return run


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()
    }


def details(ran):
    return " ".join(said["detail"] for cell in ran.cells for said in cell["diagnostics"])


def test_the_tables_name_only_forms_that_exist():
    assert {name for _, name in CANNOT_BE_GIVEN} | SHRUNK_TO_THE_END <= FORMS.keys()


@pytest.mark.parametrize("name", forms_for("new"))
def test_new(project, in_words_and_json, monkeypatch, name):
    """Only copies of the user's files may hold a secret, and the private file that `new` warns of."""
    monkeypatch.setattr("tfmatrix.authoring.record.SURE_RUNS", 0)  # these errors do not race
    folder, flags = given(project, name)
    ran, document = in_words_and_json(folder, "new", "made", "in", *flags)
    assert ran.status == 0, ran.text
    made, own = files_in(folder.root / "cases/made"), files_in(folder.root / "in")
    assert "Invalid function argument" in made["case.yaml"]
    assert not leaks(everything(folder, ran, document))
    for path, text in made.items():
        if path.startswith("inputs/secrets.tfvars") or path == "inputs/state.json":
            assert stat.S_IMODE((folder.root / "cases/made" / path).stat().st_mode) == 0o600
            assert path in ran.text
        elif path == "case.yaml" and path in own:  # the user's own settings, and then the new rules
            assert not leaks(text[text.index("expect:") :])
        elif text not in own.values():
            assert not leaks(text), path


@pytest.mark.parametrize("name", forms_for("bisect"))
def test_bisect(project, in_words_and_json, name):
    folder, flags = given(project, name)
    ran, document = in_words_and_json(folder, "bisect", "in", "--terraform", TWO_RELEASES, *flags)
    assert QUOTED in ran.out, ran.text
    assert not leaks(everything(folder, ran, document))


@pytest.mark.parametrize("name", forms_for("shrink"))
def test_shrink(project, in_words_and_json, name):
    folder, flags = given(project, name)
    if name not in SHRUNK_TO_THE_END:
        flags.append("--time-limit=1")
    ran, document = in_words_and_json(folder, "shrink", "in", "--out", "out", "--match", "to bool", *flags)
    assert ran.out.startswith("Shrank"), ran.text
    written = files_in(folder.root / "out")
    assert "tobool(" in "".join(written.values())
    assert not leaks("\n".join([ran.text, document.text, *written, *written.values()]))
    assert not (folder.root / ".tfmatrix/history.db").exists()


@pytest.mark.parametrize("name", forms_for("check"))
def test_check(project, in_words_and_json, name):
    folder, flags = given(project, name, with_steps=False)
    reports = ("--junit", "report/check.xml", "--markdown", "report/check.md")
    ran, document = in_words_and_json(
        folder, "check", "in", "--alone", "--terraform", "1.15.5", *reports, *flags
    )
    assert not leaks(everything(folder, ran, document))
    if name == "optional-default":  # check replaces an empty default that does not plan
        assert "Made up: s" in ran.out
    else:
        assert QUOTED in details(document), ran.out


@pytest.mark.parametrize("name", forms_for("diff"))
def test_diff(project, in_words_and_json, name):
    folder, flags = given(project, name)
    sides = ("--from", "terraform=1.14.9", "--to", "terraform=1.15.5")
    ran, document = in_words_and_json(folder, "diff", "in", *sides, *flags)
    assert QUOTED in " ".join(ran.out.split()), ran.text
    assert not leaks(everything(folder, ran, document))
