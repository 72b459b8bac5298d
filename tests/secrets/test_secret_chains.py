"""A secret goes through random chains of functions, locals and modules, into errors and outputs."""

import json
import random

import pytest

from tests.samples import case
from tests.secrets.test_secrets import stored
from tfmatrix import Harness
from tfmatrix.model.marks import real

# Each takes text and gives text.
FUNCTIONS = [
    *(f"{name}(X)" for name in ("upper", "lower", "title", "strrev", "trimspace", "chomp", "urlencode")),
    *(f"{name}(X)" for name in ("base64encode", "base64gzip", "md5", "sha1", "sha256", "base64sha256")),
    *(f"{name}(X)" for name in ("jsonencode", "yamlencode", "basename", "tostring")),
    '"pg://app:${X}@db"',
    '"key ${X} end"',
    'format("%q", X)',
    'format("%40s", X)',
    'format("%d", length(X))',
    "substr(X, 0, 1)",
    "substr(X, 1, 9)",
    'replace(X, "/[a-z]/", "")',
    'replace(X, "/[[:alnum:]]/", "")',
    'replace(X, "/(...)/", "$1 ")',
    'indent(2, replace(X, "/(....)/", "$1\\n"))',
    'textencodebase64(X, "UTF-16LE")',
    'uuidv5("dns", X)',
    'join(" ", split("", X))',
    'join("", sort(split("", X)))',
    'join("-", distinct(reverse(split("", X))))',
    'jsonencode(split("", X))',
    'jsonencode(chunklist(split("", X), 3))',
    'jsonencode({ (X) = "value" })',
    "keys(zipmap([X], [1]))[0]",
    'values(merge({ a = "" }, { a = X }))[0]',
    "one(toset(flatten([[X]])))",
    'lookup(tomap({ k = X }), "k")',
    'join(",", regexall("..", X))',
    'join(",", [for c in split("", X) : upper(c)])',
    "base64decode(base64encode(X))",
    "yamldecode(yamlencode([X]))[0]",
]
ERRORS = {
    'file("${X}.absent")': "Invalid function argument",
    'tonumber("${X}z")': "Invalid function argument",
    'regex("(${X}\\\\", "")': "Invalid function argument",
    'lookup(tomap({ "" = 1 }), "${X}z")': "Error in function call",
    "{ for k in [X, X] : k => 1 }": "Duplicate object key",
}
CHAINS = 12
ECHO = 'variable "in" {}\noutput "out" {\n value = var.in\n}\n'
MARKS = 'variable "in" {\n sensitive = true\n}\n'
# The secret's variable is marked itself, or only a variable that gets its value.
SOURCES = [
    ('variable "s" { sensitive = true }', "nonsensitive(var.s)", lambda secret: secret),
    (
        'variable "s" {}\nmodule "marks" {\n source = "./marks"\n for_each = var.s\n in = each.value.pw\n}',
        'var.s["a"].pw',
        lambda secret: {"a": {"pw": secret}},
    ),
]


def configuration(dice, declared, start):
    """The text that all chains need, and the expression at the end of each."""
    lines, ends = [declared], []
    for chain in range(CHAINS):
        expression = start
        for link in range(dice.randint(1, 4)):
            expression, name = dice.choice(FUNCTIONS).replace("X", expression), f"c{chain}_{link}"
            if dice.random() < 0.25:
                lines.append(f'module "{name}" {{\n source = "./echo"\n in = {expression}\n}}')
                expression = f"module.{name}.out"
            else:
                lines.append(f"locals {{ {name} = {expression} }}")
                expression = f"local.{name}"
        ends.append(expression)
    return "\n".join(lines) + "\n", ends


@pytest.mark.parametrize("seed", range(4))
def test_no_piece_of_any_function_of_a_secret_is_shown_or_stored(project, seed):
    dice = random.Random(seed)
    secret = "".join(dice.choices("QZXJKqzxjkvw0123456789@#!&<>/+ é", k=dice.randint(10, 28)))
    declared, start, given = SOURCES[seed % 2]
    shared, ends = configuration(dice, declared, start)
    failing = [dice.choice(list(ERRORS)) for _ in ends]
    outputs = "".join(f'output "o{n}" {{ value = {end} }}\n' for n, end in enumerate(ends))
    resources = "".join(f'resource "terraform_data" "r{n}" {{ input = {e} }}\n' for n, e in enumerate(ends))
    errors = "".join(
        f'output "e{n}" {{ value = {error.replace("X", end)} }}\n'
        for n, (error, end) in enumerate(zip(failing, ends, strict=True))
    )
    plain = 'output "plain" { value = "no secret" }\n'
    files = case("errors", shared, "") | {"cases/errors/errors.tf": errors}
    files |= case("values", shared + outputs + resources + plain, "expect: {outputs: {o0: other}}")
    for name in ("errors", "values"):
        files |= {f"cases/{name}/echo/main.tf": ECHO, f"cases/{name}/marks/main.tf": MARKS}
        files[f"cases/{name}/terraform.tfvars.json"] = json.dumps({"s": given(secret)})
    folder = project(files, f"engines: {{{('terraform: 1.15.5', 'opentofu: 1.11.5')[seed // 2 % 2]}}}")

    with Harness(folder.root) as harness:
        failed, planned = harness.run().results
        seen = harness.session.run_here(harness.cells("cases/values")[0]).seen

    values = [real(seen.outputs[f"o{n}"]) for n in range(CHAINS)]
    assert json.loads(json.dumps(planned.outputs)) == {"plain": "no secret"} | {
        f"o{n}": "(sensitive)" for n in range(CHAINS)
    }
    assert [(d.summary, d.place) for d in failed.errors] == [
        (ERRORS[error], f"errors.tf:{n + 1}") for n, error in enumerate(failing)
    ]
    shown = [folder.cli("show", result.id).text for result in (failed, planned)]
    shown += [folder.cli("report", "--out", "report").text, repr(failed), repr(planned)]
    shown += [path.read_text() for path in (folder.root / "report").iterdir() if path.is_file()]
    everything = "\n".join([*shown, *stored(folder.root)])
    # Short pieces are looked for only in messages: hashes and scripts hold them by chance.
    messages = " ".join(d.message for d in failed.errors)
    for value in (secret, *values):
        assert not [piece for piece in pieces(value, 8) if piece in everything], value
        assert not [piece for piece in pieces(value, 4) if piece in messages], value


def pieces(value, size):
    """Those that hold something of the secret, unlike the words that the chains add."""
    found = (value[at : at + size] for at in range(len(value) - size + 1))
    return [
        piece for piece in found if sum(char in "QZXJKqzxjkw0123456789@#!&<>+é" for char in piece) > size / 2
    ]
