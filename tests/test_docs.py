"""The manual's examples run, and say what it shows."""

import re
import shlex

import pytest
import typer

from tests.conftest import REPOSITORY
from tfmatrix.cli import app

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
BLOCK = re.compile(r'(?ms)^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$')


def test_the_walk_through_of_a_case(project):
    """A block with a title is a file. In a console block, `$` starts a command and the rest is its output."""
    folder, commands = project(matrix=None), 0
    for language, title, body in BLOCK.findall((REPOSITORY / "docs/cases.md").read_text()):
        if title:
            folder.write({title: body})
        for session in re.split(r"(?m)^\$ ", body)[1:] if language == "console" else ():
            command, *shown = session.splitlines()
            ran = folder.process(*shlex.split(command))
            assert ran.status == 0, ran.text
            assert [line for line in shown if line not in ran.out.splitlines()] == [], ran.out
            commands += 1
    assert commands >= 4


def test_the_matrix_of_the_reference(project):
    [matrix] = [
        body for _, title, body in BLOCK.findall((REPOSITORY / "docs/reference.md").read_text()) if title
    ]
    assert "new    terraform 0.11.14, 0.12.31" in project(matrix=matrix).cli("lock").out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_exists(page):
    text = page.read_text().replace("\\\n", " ")
    for line in re.findall(r"(?m)(?:^(?:\$ )?|`)tfmatrix ([a-z][^`\n#|]*)", text):
        command, words = typer.main.get_command(app), line.replace("[", " ").replace("]", " ").split()
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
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
