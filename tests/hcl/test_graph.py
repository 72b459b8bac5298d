"""The one reference graph, and the constants and edits beside it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfmatrix.hcl.constants import UNREAD, constant
from tfmatrix.hcl.edits import Edit, spliced, without_templates
from tfmatrix.hcl.file_kinds import is_code, is_config, is_test, is_test_or_mock
from tfmatrix.hcl.graph import FileRead, Graph, RootVariable, Unseen
from tfmatrix.hcl.modules import Module

# Each way to use a value, with @ in its place.
USES = [
    "@",
    '"a-${@}"',
    "[for x in [@] : x][0]",
    "{ key = @ }",
    "true ? @ : null",
    "upper(\n@ # var.comment\n)",
    '"%{ if @ == "" }a%{ endif }"',
    '"var.text $${var.escaped} ${@}"',
    "{ (@) = 1 }",
]


def graph(main, **children):
    modules = [Module(".", {"main.tf": main.encode()})]
    modules += [Module(name, {f"{name}/main.tf": text.encode()}) for name, text in children.items()]
    return Graph(modules, ".")


def reached(found, kind, output="o"):
    return {vertex for vertex, _ in found.trace(found.output_sites(output)) if isinstance(vertex, kind)}


def variables(found, output="o"):
    return {variable.name for variable in reached(found, RootVariable, output)}


@given(st.lists(st.sampled_from(USES), max_size=5))
def test_a_chain_of_locals_leads_to_its_variable_and_to_no_other(uses):
    last, lines = "var.used", []
    for number, use in enumerate(uses):
        lines.append(f"l{number} = {use.replace('@', last)}\n")
        last = f"local.l{number}"
    main = f'locals {{\n{"".join(lines)}other = var.other\n}}\noutput "o" {{\nvalue = {last}\n}}\n'
    assert variables(graph(main)) == {"used"}


def test_two_calls_of_one_module_keep_their_arguments_apart():
    main = """
        module "a" {
          source = "./m"
          in     = var.first
        }
        module "b" {
          source = "./m"
          in     = var.second
        }
        output "o" { value = module.a.out }
        output "p" { value = module.b.fixed }
    """
    found = graph(main, m='variable "in" {}\noutput "out" { value = var.in }\noutput "fixed" { value = 1 }')
    assert (variables(found), variables(found, "p")) == ({"first"}, set())


def test_each_leads_to_what_is_repeated_over():
    main = """
        resource "terraform_data" "a" {
          for_each = var.users
          input    = each.value.name
        }
        output "o" { value = terraform_data.a["x"].input }
    """
    assert variables(graph(main)) == {"users"}


def test_a_cycle_ends():
    assert variables(
        graph('locals {\na = local.b\nb = [local.a, var.v]\n}\noutput "o" { value = local.a }')
    ) == {"v"}


def test_a_module_that_is_not_here_is_unseen():
    main = 'module "m" { source = "acme/m/null" }\noutput "o" { value = module.m.id }'
    assert reached(graph(main), Unseen)


def test_a_computed_path_may_be_any_file_that_ends_like_it():
    [read] = reached(graph('output "o" { value = file("${var.folder}/a.yaml") }'), FileRead)
    assert (read.may_be("conf/a.yaml"), read.may_be("conf/b.yaml")) == (True, False)


@given(st.text('"{}[]()$%=.,#\n avr', max_size=40))
def test_broken_syntax_gives_a_graph(text):
    found = graph(f'output "o" {{ value = var.v }}\nlocals {{\na = {text}\n}}')
    assert variables(found) == {"v"}


_TEXTS = st.text('a é"\\$%{}\n', max_size=8)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 999) | _TEXTS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("ab ", max_size=3), inner, max_size=3)
    ),
)


@given(_VALUES.filter(lambda value: "$${" not in str(value) and "%%{" not in str(value)))
def test_a_value_that_is_written_is_read_back(value):
    assert constant(without_templates(json.dumps(value, ensure_ascii=False)).encode()) == value


def test_what_only_an_engine_can_work_out_is_unread():
    assert constant(b'{ a = uuid(), b = ["x", var.v] }') == {"a": UNREAD, "b": ["x", UNREAD]}


@given(st.binary(max_size=30).map(lambda data: data.replace(b"a", b"\n")), st.data())
def test_edits_that_keep_lines_move_none(source, data):
    places = st.lists(st.integers(0, len(source)), min_size=2, max_size=2).map(sorted)
    edits = [Edit("", start, end, b"x") for start, end in data.draw(st.lists(places, max_size=4))]
    assert spliced(source, edits, keep_lines=True).count(b"\n") == source.count(b"\n")


def test_an_edit_that_overlaps_an_earlier_one_is_left_out():
    assert spliced(b"abcdef", [Edit("", 2, 4, b"X"), Edit("", 1, 3, b"Y"), Edit("", 5, 6)]) == b"abXe"


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("main.tf", {is_config, is_code}),
        ("main.tofu.json", {is_config, is_code}),
        ("tests/a.tftest.json", {is_test, is_test_or_mock, is_code}),
        ("a.tofutest.hcl", {is_test, is_test_or_mock, is_code}),
        ("a.tfmock.hcl", {is_test_or_mock, is_code}),
        ("a.tfquery.hcl", {is_code}),
        (".hidden.tf", set()),
        ("a.tfvars", set()),
    ],
)
def test_the_kinds_of_file(name, kinds):
    assert {kind for kind in (is_config, is_code, is_test, is_test_or_mock) if kind(name)} == kinds
