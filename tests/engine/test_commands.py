import pytest

from tfmatrix.engine.commands import Commands
from tfmatrix.engine.eras import Era
from tfmatrix.model.versions import Version

PLAIN = "-no-color -input=false"
INIT = f"init {PLAIN} -plugin-dir=/p"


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
        ("opentofu", "1.6.2", INIT, " -json", " -json"),
        ("opentofu", "1.7.0", f"{INIT} -json", " -json", " -json"),
    ],
)
def test_each_eras_arguments(engine, version, init, validate, plan):
    commands = Commands(Era(engine, Version.parse(version).numbers), "/p", ("-var-file=v",))
    assert " ".join(commands.init()) == init
    assert " ".join(commands.validate()) == f"validate -no-color{validate}"
    assert " ".join(commands.plan()) == f"plan {PLAIN} -var-file=v{plan}"
    assert ("-auto-approve" in commands.apply()) == (version != "0.9.11")
