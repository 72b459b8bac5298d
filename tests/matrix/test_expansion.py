import pytest

from tests.samples import PASSES, case
from tfmatrix import limits
from tfmatrix.matrix.filter import keyword_matcher

NULL = 'resource "null_resource" "a" {}\n'


def ids(folder, *arguments):
    ran = folder.cli("list", "--json", *arguments)
    assert ran.status == 0, ran.err
    return [cell["id"] for cell in ran.cells]


def test_cells_come_by_variant_engine_and_provider(project):
    matrix = "engines: {opentofu: 1.11, terraform: [1.10, 1.5.7, 1.5]}\nproviders: {null: [3.2.4, 3.1.0]}"
    spec = "only: [{terraform: 1.10}, {opentofu: any, null: 3.1}]\n"
    spec += "variants: {z: {dir: .}, b: {dir: ., only: []}}"
    assert ids(project(case("a", NULL, spec), matrix))[:5] == [
        "a/z/terraform-1.10.3+null-3.1.0",
        "a/z/terraform-1.10.3+null-3.2.4",
        "a/z/opentofu-1.11.5+null-3.1.0",
        "a/b/terraform-1.5.7+null-3.1.0",
        "a/b/terraform-1.5.7+null-3.2.4",
    ]


def test_engines_are_replaced_whole_and_providers_by_name(project):
    matrix = "engines: {terraform: 1.5.7, opentofu: 1.9.1}\nproviders: {null: 3.1.0, random: 3.1.0}"
    main = NULL + 'resource "random_id" "a" {}\n'
    folder = project(case("a", main, "engines: {opentofu: 1.11.5}\nproviders: {random: 3.7.2}"), matrix)
    assert ids(folder) == ["a/main/opentofu-1.11.5+null-3.1.0+random-3.7.2"]
    assert ids(folder, "--terraform", "1.15.5", "--provider", "null=3.2.4") == [
        "a/main/terraform-1.15.5+null-3.2.4+random-3.7.2"
    ]


def test_an_unlisted_provider_is_the_newest_that_configuration_and_engine_accept(project):
    main = 'provider "null" {\n  version = "< 3.2"\n}\n' + NULL
    ran = project(case("a", main), "engines: {terraform: [0.11.14, 1.15.5]}").run()
    assert [(cell["providers"][0]["version"], cell["outcome"]) for cell in ran.cells] == [
        ("2.1.2", "pass"),
        ("3.1.0", "pass"),
    ]


def test_a_strangers_provider_never_gets_hashicorps_build(project):
    main = 'terraform {\n required_providers {\n  random = { source = "someone/random" }\n }\n}\n'
    assert project(case("a", main)).run().cell["outcome"] == "unavailable"


def test_files_as_people_save_them(project):
    def windows(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    spec = """\
Title: Café
Tags: one
Var_Files: my values.tfvars
variants:
  première étape: &shared
    dir: .\\le module
    expect:
      When: {Terraform: 1.10, tofu: v1.11.5}
      Outcome: Pass
      outputs: {size: 25_000, flag: no, count: 3, text: "3", nothing: null}
  second:
    <<: *shared
    timeout: 60
"""
    main = """\
variable "size" {}
output "size" { value = var.size }
output "flag" { value = "no" }
output "nothing" { value = null }
resource "null_resource" "a" {}
"""
    files = {
        "Matrix.yml": windows("Engines:\n  Terraform: 1.10\n  tofu: v1.11.5\nproviders:\n  null: 3.2.4\n"),
        "mes cas/é 1/Case.YML": windows(spec),
        "mes cas/é 1/my values.tfvars": windows('size = "25_000"\n'),
        "mes cas/é 1/le module/main.tf": windows(main),
        "mes cas/é 1/le module/more.tf.json": '{"output": {"count": {"value": 3}, "text": {"value": "3"}}}',
    }
    ran = project(files, matrix=None).run()
    assert ran.status == 0, ran.text
    assert [cell["outputs"]["size"] for cell in ran.cells] == ["25_000"] * 4


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("more.tf.json", '{"locals": {"a": 1}}', "utf-8-sig"),
        ("a.auto.tfvars.json", '{"a": 1}', "utf-8-sig"),
        ("more.tf", "locals {}", "utf-16"),
        ("terraform.tfvars", "a = 1", "utf-16"),
    ],
)
def test_an_encoding_that_the_engine_refuses_is_named(project, name, text, encoding):
    files = case("a", 'variable "a" {\n default = 0\n}') | {f"cases/a/{name}": text.encode(encoding)}
    cells = project(files, "engines: {terraform: [0.11.14, 1.15.5]}").run().cells
    hints = {cell["reason"] for cell in cells if cell["outcome"] != "pass"}
    assert hints == {f"{name} starts with a byte order mark; save it as plain UTF-8"}


def test_a_named_variable_file_may_start_with_a_byte_order_mark(project):
    files = case("a", 'variable "a" {}', "var_files: in.json") | {
        "cases/a/in.json": '{"a": 1}'.encode("utf-8-sig")
    }
    assert project(files, "engines: {terraform: [0.11.14, 1.15.5]}").run().status == 0


def test_only_opentofu_reads_tofu_files(project):
    files = case("a", PASSES) | {"cases/a/main.tofu": NULL}
    matrix = "engines: {terraform: 1.15.5, opentofu: 1.11.5}\nproviders: {null: 3.2.4}"
    ran = project(files, matrix).run()
    assert ran.status == 0
    assert [len(cell["providers"]) for cell in ran.cells] == [0, 1]


@pytest.mark.parametrize(
    ("expression", "matches"),
    [("TOFU", True), ("a/b and not x", True), ("x or 1.11 and z", False), ("not (x or tofu)", False)],
)
def test_keywords(expression, matches):
    assert keyword_matcher(expression)("a/b/opentofu-1.11.5") is matches


def test_keywords_search_tags_and_tell_when_nothing_matches(project):
    folder = project(case("a", PASSES, "tags: [slow]") | case("b", PASSES))
    assert ids(folder, "-k", "slow") == ["a/main/terraform-1.15.5"]
    ran = folder.cli("run", "-k", "absent")
    assert (ran.status, "selects no cell" in ran.err) == (3, True)


def test_shards_hold_every_cell_once_and_keep_large_downloads_together(project):
    matrix = "engines: {terraform: 1.x}\nproviders: {aws: [5.100.0, 6.46.0]}"
    folder = project(case("a", PASSES) | case("b", PASSES) | case("c", 'resource "aws_vpc" "a" {}'), matrix)
    shards = [ids(folder, "--shard", f"{number}/3") for number in (1, 2, 3)]
    assert sorted(name for shard in shards for name in shard) == sorted(ids(folder))
    assert all(shards)
    assert sum(any("aws-5.100.0" in name for name in shard) for shard in shards) == 1


@pytest.mark.parametrize(
    ("limit", "words"), [("CELLS", "more than 3 cells"), ("TREE_FILES", "to copy"), ("TREE_BYTES", "to copy")]
)
def test_past_a_limit_comes_a_refusal(project, monkeypatch, limit, words):
    monkeypatch.setattr(limits, limit, 3)
    files = case("a", PASSES) | {f"cases/a/{number}.txt": "" for number in range(4)}
    ran = project(files, "engines: {terraform: 1.x}").cli("run")
    assert (ran.status, words in ran.err) == (2, True)
