import pytest

from tfmatrix.engine.commands import Additions, Command
from tfmatrix.engine.eras import Era
from tfmatrix.model.versions import Version

PLAIN = "-no-color -input=false"
INIT = f"init {PLAIN} -plugin-dir=/p"


def line(written, era):
    return " ".join(Command.parse(tuple(written.split())).line(era, Additions("/p", ("-var-file=v",))))


@pytest.mark.parametrize(
    ("engine", "version", "init", "validate", "plan"),
    [
        ("terraform", "0.9.11", f"init {PLAIN}", "", ""),
        ("terraform", "0.10.8", INIT, " -var-file=v", ""),
        ("terraform", "0.11.14", INIT, " -var-file=v", ""),
        ("terraform", "0.12.0", INIT, " -json", ""),
        ("terraform", "0.15.2", INIT, " -json", ""),
        ("terraform", "0.15.3", INIT, " -json", " -json"),
        ("terraform", "1.9.0-rc1", f"{INIT} -json", " -json", " -json"),
        ("terraform", "1.15.0", f"{INIT} -var-file=v -json", " -var-file=v -json", " -json"),
        ("opentofu", "1.8.0", f"{INIT} -var-file=v -json", " -var-file=v -json", " -json"),
        ("opentofu", "1.6.2", INIT, " -json", " -json"),
        ("opentofu", "1.7.0", f"{INIT} -json", " -json", " -json"),
    ],
)
def test_each_eras_arguments(engine, version, init, validate, plan):
    era = Era(engine, Version.parse(version).numbers)
    assert line("init", era) == init
    assert line("validate", era) == f"validate -no-color{validate}"
    assert line("plan", era) == f"plan {PLAIN} -var-file=v{plan}"
    assert ("-auto-approve" in line("apply", era)) == (version != "0.9.11")


@pytest.mark.parametrize(
    ("written", "numbers", "whole"),
    [
        ("apply saved.plan", (1, 5, 7), f"apply {PLAIN} -auto-approve -json saved.plan"),
        ("apply -target a.b", (0, 13, 7), f"apply {PLAIN} -var-file=v -auto-approve -target a.b"),
        ("destroy", (0, 10, 8), f"destroy {PLAIN} -var-file=v -force"),
        ("state rm a.b", (1, 14, 0), "state rm -no-color a.b"),
        ("state rm a.b", (1, 15, 0), "state rm -no-color -var-file=v a.b"),
        ("init -plugin-dir=own", (1, 5, 7), f"init {PLAIN} -plugin-dir=own"),
        ("fmt -check", (1, 15, 0), "fmt -no-color -check"),
    ],
)
def test_what_is_added_stands_before_the_steps_own_words(written, numbers, whole):
    assert line(written, Era("terraform", numbers)) == whole


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("aply", "Did you mean 'apply'"),
        ("state remove a.b", "Did you mean 'state "),
        ("state", "needs a second word\nUse one of: state list"),
        ("apply && plan", "no shell.*'&&'"),
        ("output | jq .", "no shell"),
        ("show > out.txt", "no shell"),
        ("plan 2>&1", "no shell"),
        ("terraform plan", "Leave out 'terraform'"),
        ("-chdir=a plan", "`dir`"),
        ("", "not a command"),
    ],
)
def test_a_command_that_no_engine_has_is_refused(written, said):
    with pytest.raises(ValueError, match=said):
        Command.parse(tuple(written.split()))
