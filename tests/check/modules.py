"""Small modules, and reading what `check` says of them."""

OLD_AND_NEW = ("--terraform", "1.3.9", "--terraform", "1.15.5")
NEW = ("--terraform", "1.15.5")
STRCONTAINS = 'output "prod" {\n  value = strcontains("web-prod", "prod")\n}\n'
CALLS_ROOT = 'module "it" {\n  source = "../../"\n}\n'


def requires(constraint):
    return f'terraform {{\n  required_version = "{constraint}"\n}}\n'


def needs(provider, constraint):
    entry = f'{provider} = {{ source = "hashicorp/{provider}", version = "{constraint}" }}'
    return f"terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n"


def found(ran):
    [only] = ran.json["modules"]
    return only


def claim(ran, name, folder="."):
    [only] = [c for c in found(ran)["claims"] if (c["name"].split("/")[-1], c["folder"]) == (name, folder)]
    return only


def words(ran):
    return " ".join(ran.out.split())


def contents(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def target(ran, folder="."):
    [only] = [one for one in found(ran)["folders"] if one["folder"] == folder]
    return only


def kinds(ran):
    return [finding["kind"] for module in ran.json["modules"] for finding in module["findings"]]
