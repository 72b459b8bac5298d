"""`--verbose` says why a cell runs, each time that it does."""

from tests.samples import PASSES, case


def reasons(ran, name):
    start = f"{name}/main/terraform-1.15.5 runs: "
    return [line.partition(start)[2] for line in ran.err.splitlines() if start in line]


def test_each_repeat_has_its_reason(project):
    secret = 'variable "s" { sensitive = true }\noutput "n" { value = tonumber(nonsensitive(var.s)) }'
    far = 'locals { name = "far" }\noutput "text" { value = file("../../${local.name}/away.txt") }'
    files = (
        case("once", PASSES)
        | case("secret", secret, "vars: {s: abc}\nexpect: {outcome: fail, error: number}")
        | case("far", far)
    )
    folder = project(files | {"far/away.txt": "here"})
    ran = folder.run("--verbose")
    assert [cell["verdict"] for cell in ran.cells] == ["expected"] * 3
    assert reasons(ran, "once") == ["the command asks for it"]
    assert reasons(ran, "secret") == [
        "the command asks for it",
        "with unlike decoys, to learn what depends on a secret or a private input",
        "with alike decoys, to learn what depends on a secret or a private input",
    ]
    assert reasons(ran, "far") == [
        "the command asks for it",
        "it looked for files beyond its modules' folders",
    ]
    assert "runs: " not in folder.run().err
