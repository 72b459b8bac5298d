"""Generates configurations from parts that are hard to foresee, and holds each against the bare engine."""

import json
import os
import random
import shutil

import pytest

from tests.bare_engine.bare import PROVIDERS, BareEngine, answer_of

SEED = int(os.environ.get("TFMATRIX_TEST_SEED", "1"))
COUNT = 12
RESOURCES = [("null_resource", {}), ("random_id", {"byte_length": 2}), ("terraform_data", {"input": "a"})]
PATHS = [
    '"../../shared/a.json"',
    '"./../../shared/../shared/a.json"',
    'format("%s/../../shared/a.json", path.module)',
    '"${dirname(dirname(path.cwd))}/shared/a.json"',
    'join("/", [base64decode("Li4="), "\\u002e\\u002e", "shared", "a.json"])',
    '"${path.root}/../../node_modules/b/a.json"',
    '"../../shared/absent.json"',
]
READS = ["file({})", "fileexists({})", 'try(filemd5({}), "none")', 'fileset(dirname({}), "*.json")']


def resource(pick, name="a"):
    kind, arguments = pick(RESOURCES)
    body = "".join(f"  {key} = {json.dumps(value)}\n" for key, value in arguments.items())
    return f'resource "{kind}" "{name}" {{\n{body}}}\n'


def reading(pick):
    return {"read.tf": f'output "read" {{\n  value = {pick(READS).format(pick(PATHS))}\n}}\n'}


def listing(pick):
    pattern = pick(["*.tf", "../../sh*/*"])
    return {"list.tf": f'output "list" {{\n  value = fileset(path.module, "{pattern}")\n}}\n'}


def repeated_json(pick):
    keys = (f'"resource": {json.dumps({kind: {f"j{n}": body}})}' for n, (kind, body) in enumerate(RESOURCES))
    return {"repeated.tf.json": "{" + ",\n".join(list(keys)[: pick([2, 3])]) + "}"}


def check_block(pick):
    asserted = f'assert {{\ncondition = {pick(["true", "1 > 2"])} || data.null_data_source.d.id != ""\n'
    return {
        "check.tf": f'check "c" {{\ndata "null_data_source" "d" {{}}\n{asserted}error_message = "x"\n}}\n}}\n'
    }


def overridden(pick):
    block = 'resource "null_resource" "o" {{\n  provider = {}\n}}\n'.format
    return {"over.tf": block("gone"), pick(["override.tf", "a_override.tf"]): block('"null"')}


def computed_module(pick):
    source = pick(['"./child"', "local.where", '"./${local.name}"', 'lower("./CHILD")'])
    locals_ = 'locals {\n  where = "./child"\n  name = "child"\n}\n'
    return {"call.tf": f'{locals_}module "m" {{\n  source = {source}\n}}\n', "child/main.tf": resource(pick)}


def module_of_a_test(pick):
    run = 'run "r" {\n  module {\n    source = "./tests/setup"\n  }\n}\n'
    return {pick(["a.tftest.hcl", "tests/a.tftest.hcl"]): run, "tests/setup/main.tf": resource(pick)}


def backend(pick):
    gone = {"mode": "managed", "type": "null_resource", "name": "gone"}
    gone |= {
        "provider": 'provider["registry.terraform.io/hashicorp/null"]',
        "instances": [{"attributes": {"id": "1"}}],
    }
    state = json.dumps(
        {"version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": "a", "resources": [gone]}
    )
    block = pick(
        [
            'backend "local" {\n path = "kept/state.json"\n}',
            'backend "local" {\n path = "kept/state.json"\n}',
            'backend "local" {\n paht = "a"\n}',
            'backend "etcd" {}',
            'backend "consul" {\n pth = "a"\n}',
        ]
    )
    return {"backend.tf": f"terraform {{\n{block}\n}}\n", "kept/state.json": state}


def fault(pick):
    faults = [
        'resource "null_resource" "f" {\n  trigers = {}\n}\n',
        'resource "nosuch_thing" "f" {}\noutput "f" {\n',
        'output "f" {\n  value = var.undeclared\n}\n',
        'provider "my_provider" {}\n',
    ]
    return {"fault.tf": pick(faults)}


PARTS = [
    reading,
    listing,
    repeated_json,
    check_block,
    overridden,
    computed_module,
    module_of_a_test,
    backend,
    fault,
]


@pytest.mark.parametrize(("engine", "version"), [("terraform", "1.15.5"), ("opentofu", "1.11.5")])
def test_generated_configurations_get_the_bare_engines_answer(project, tmp_path, engine, version):
    chance = random.Random(f"{SEED} {engine}")
    files = {"shared/a.json": "{}", "node_modules/b/a.json": "[]"}
    for number in range(COUNT):
        own = {"case.yaml": "expect: {actions: {}}", "main.tf": resource(chance.choice)}
        for part in {PARTS[number % len(PARTS)]: None, reading: None, chance.choice(PARTS): None}:
            own |= part(chance.choice)
        files |= {f"cases/c{number}/{name}": text.encode() for name, text in own.items()}
    folder = project(files, matrix=json.dumps({"engines": {engine: version}, "providers": PROVIDERS}))
    ours = {cell["case"]: answer_of(cell) for cell in folder.run().cells}
    copy = shutil.copytree(folder.root, tmp_path / "copy")
    bare = BareEngine(engine, version, tmp_path)
    assert ours == {f"c{number}": bare.answer(copy / f"cases/c{number}") for number in range(COUNT)}
    assert {answer["outcome"] for answer in ours.values()} == {"pass", "fail"}
