"""The manual's examples run, and say what it shows."""

import json
import re
import shlex

import pytest
import typer

from tests.conftest import REPOSITORY
from tfmatrix.cli import app

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
BLOCK = re.compile(r'(?ms)^(```+)(\w+)(?: title="([^"]+)")?\n(.*?)^\1$')
SECONDS = re.compile(r"[0-9.]+ s\b")
CODE = {"id": "ABcdefghijkl", "result": "ABcdefghijkl", "length": 12, "min_upper": 2, "keepers": None}
CODE |= dict.fromkeys(["lower", "upper", "number", "special"], True)
CODE |= dict.fromkeys(["min_lower", "min_numeric", "min_special"], 0)
STATE = {
    "version": 4,
    "resources": [
        {
            "mode": "managed",
            "type": "random_string",
            "name": "code",
            "provider": 'provider["registry.terraform.io/hashicorp/random"]',
            "instances": [{"schema_version": 1, "attributes": CODE}],
        }
    ],
}


# The folders that the examples speak of without showing them.
GIVEN = {
    "repro/main.tf": 'output "last" {\n  value = element(["one", "two"], -1)\n}\n',
    "limit/main.tf": 'output "limit" {\n  value = yamldecode("limit: 25_000").limit\n}\n',
    "names/main.tf": """\
        terraform {
          required_version = ">= 1.3"
        }

        variable "name" {
          default = "web-prod"
        }

        output "is_production" {
          value = strcontains(var.name, "prod")
        }
    """,
    "st/main.tf": """\
        resource "random_string" "code" {
          length    = 12
          min_upper = 2
        }
    """,
    "prod.tfstate": json.dumps(STATE),
}


@pytest.mark.parametrize(
    "page",
    [
        "cases.md",
        "bisect.md",
        "check.md",
        "steps.md",
        "python.md",
        "shrink.md",
        "cloud.md",
        "diff.md",
        "secrets.md",
    ],
)
def test_the_examples_print_what_the_page_shows(project, page):
    """A block with a title is a file. In a console block, `$` starts a command and the rest is its output."""
    folder, commands = project(GIVEN, matrix=None), 0
    for _, language, title, body in BLOCK.findall((REPOSITORY / "docs" / page).read_text()):
        if title:
            folder.write({title: body})
        for session in re.split(r"(?m)^\$ ", body.replace("\\\n", ""))[1:] if language == "console" else ():
            command, *shown = SECONDS.sub("", session).splitlines()
            program, *arguments = shlex.split(command)
            ran = folder.cli(*arguments) if program == "tfmatrix" else folder.process(program, *arguments)
            assert ran.status == (1 if arguments[0] in ("check", "diff") else 0), ran.text
            printed = SECONDS.sub("", ran.out).splitlines()
            assert [line for line in shown if line and line not in printed] == [], ran.out
            commands += 1
    assert commands >= 1


def test_the_readme_on_your_own_code(project):
    folder = project(matrix=None).write({"../repro/main.tf": GIVEN["limit/main.tf"]})
    [commands] = [
        body for *_, body in BLOCK.findall(PAGES[0].read_text()) if body.startswith("tfmatrix init")
    ]
    for command in commands.splitlines():
        ran = folder.cli(*shlex.split(command, comments=True)[1:])
        assert ran.status == 0, ran.text
    page = (folder.root / "report/index.html").read_text()
    assert all(name in page for name in ("example", "my-bug"))


def test_the_readme_opens_with_a_case_of_the_catalogue(project):
    *files, (_, _, _, session) = BLOCK.findall(PAGES[0].read_text())[:3]
    assert all((REPOSITORY / title).exists() for *_, title, _ in files)
    _install, command, *shown = session.splitlines()
    ran = project({title: body for *_, title, body in files}).cli(*shlex.split(command)[2:])
    assert ran.status == 0, ran.text
    assert [line for line in shown if line not in ran.out.splitlines()] == [], ran.out


def test_the_matrix_of_the_reference(project):
    [matrix] = [
        body for *_, title, body in BLOCK.findall((REPOSITORY / "docs/reference.md").read_text()) if title
    ]
    assert "new    terraform 0.11.14, 0.12.31" in project(matrix=matrix).cli("lock").out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_exists(page):
    text = page.read_text().replace("\\\n", " ")
    code = "\n".join(
        [
            *(body for _, language, _, body in BLOCK.findall(text) if language in ("sh", "console")),
            *re.findall("`[^`\n]+`", text),
        ]
    )
    for line in re.findall(r"(?m)(?:^(?:\$ )?|`)tfmatrix ([a-z][^`\n#|]*)", code):
        command, words = typer.main.get_command(app), line.replace("[", " ").replace("]", " ").split()
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        assert not (words and hasattr(command, "commands") and words[0].isalpha()), f"no such command: {line}"
        if options := {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}:
            assert options <= {name for parameter in command.params for name in parameter.opts}, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
