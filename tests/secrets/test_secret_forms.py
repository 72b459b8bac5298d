"""However a secret is written, given or passed on, only the engine's own words are shown."""

import json
import re
import stat

import pytest

from tests.samples import PASSES, case
from tests.secrets.test_secrets import stored
from tfmatrix import Harness
from tfmatrix.execution.engine import Engine

MARKED = 'variable "s" { sensitive = true }\n'
CHILD = 'variable "pw" { sensitive = true }\noutput "e" { value = tobool("${nonsensitive(var.pw)}z") }\n'
CALL = 'module "m" {\n source = "./m"\n pw = %s\n}\n'
QUOTED = 'cannot convert "(sensitive)" to bool'


def fails_with(expression):
    return f'output "e" {{ value = tobool("${{nonsensitive({expression})}}z") }}\n'


def state(**attributes):
    instance = {"schema_version": 0, "attributes": attributes}
    provider = 'provider["terraform.io/builtin/terraform"]'
    resource = {"mode": "managed", "type": "terraform_data", "name": "a", "provider": provider}
    document = {"version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": "one"}
    outputs = {"o": {"value": "LEAKout", "type": "string", "sensitive": True}}
    return json.dumps(document | {"outputs": outputs, "resources": [resource | {"instances": [instance]}]})


def old_state(**attributes):
    """A state as Terraform 0.11 writes it, with a marked output and one null_resource."""
    resource = {"type": "null_resource", "provider": "provider.null"}
    resource["primary"] = {"id": "1", "attributes": {"id": "1", **attributes}}
    outputs = {"o": {"value": "LEAKout", "type": "string", "sensitive": True}}
    module = {"path": ["root"], "outputs": outputs, "resources": {"null_resource.a": resource}}
    document = {"version": 3, "terraform_version": "0.11.14", "serial": 1, "lineage": "one"}
    return json.dumps(document | {"modules": [module]})


def written(value, expression="var.s"):
    return MARKED + fails_with(expression), "", {"terraform.tfvars": f"s = {value}\n"}


def passed(expression, main="", spec="", **files):
    return main + CALL % expression, spec, {"m/main.tf": CHILD, **files}


FORMS = {
    "escaped-dollar": written('"LEAKpw$${x}1"'),
    "indented-heredoc": written("<<-EOT\n  LEAK1\n  LEAK2\n  EOT"),
    "decomposed-accent": written('"LEAKe\u0301xyz"'),
    "big-u-escape": written('"LEAK\\U0001F600\\"x"'),
    "negative": written("-7654321"),
    "decimal": written("7654321.50"),
    "exponent": written("7.654321e6"),
    "short": written('"LEAK7"', '"user.${var.s}"'),
    "urlencode": written('"LEAKurl@pw"', "urlencode(var.s)"),
    "json": written('"{\\"pw\\":\\"LEAKblob\\"}"', "jsondecode(var.s).pw"),
    "yaml": written("<<E\nuser: a\npw: LEAKyaml\nE", "yamldecode(var.s).pw"),
    "base64": written('"TEVBS2Jhc2U2NA=="', "base64decode(var.s)"),
    "separator": written('"user:LEAKpair"', 'split(":", var.s)[1]'),
    "length": written('"LEAKLEAKLEAK"', "length(var.s)"),
    "key": written("{ LEAKkey = 1 }", "keys(var.s)[0]"),
    "validated": (
        'variable "s" {\n sensitive = true\n validation {\n condition = startswith(var.s, "L")\n'
        ' error_message = "No."\n }\n}\n' + fails_with("var.s"),
        "vars: {s: LEAKvalid}",
        {},
    ),
    "typed-flag": (
        'variable "s" {\n sensitive = true\n type = list(string)\n}\n' + fails_with("var.s[0]"),
        "var_flags: ['s=[\"LEAKflag\"]']",
        {},
    ),
    "step-flag": (MARKED + fails_with("var.s"), "steps: [plan -var s=LEAKstep]", {}),
    "step-vars": (MARKED + fails_with("var.s"), "steps: [{run: plan, vars: {s: LEAKstep}}]", {}),
    "step-file": (MARKED + fails_with("var.s"), "steps: [plan -var-file=x.txt]", {"x.txt": 's = "LEAKf"'}),
    "cli-args": (MARKED + fails_with("var.s"), "env: {TF_CLI_ARGS_plan: -var=s=LEAKargs}", {}),
    "named": (
        'variable "api_token" {}\n' + fails_with("sensitive(var.api_token)"),
        "vars: {api_token: LEAKn}",
        {},
    ),
    "marked-by-call": ('locals { p = sensitive("LEAKcall") }\n' + fails_with("local.p"), "", {}),
    "optional-default": (
        'variable "s" {\n sensitive = true\n type = object({ a = optional(string, "LEAKopt") })\n'
        " default = {}\n}\n" + fails_with("var.s.a"),
        "",
        {},
    ),
    "local": passed("local.p", 'variable "s" {}\nlocals { p = var.s }\n', "vars: {s: LEAKlocal}"),
    "each-value": passed(
        "each.value.pw\n for_each = var.s", 'variable "s" {}\n', "vars: {s: {a: {pw: LEAKeach}}}"
    ),
    "for": passed(
        "each.value\n for_each = { for u in var.s : u.name => u.pw }",
        'variable "s" {}\n',
        "vars: {s: [{name: a, pw: LEAKfor}]}",
    ),
    "literal-local": passed("local.c.db.pw", 'locals { c = { db = { pw = "LEAKlit" } } }\n'),
    "formatted": passed('format("%s-LEAKfmt", lower("LEAK"))'),
    "file": passed('trimspace(file("${path.module}/pw.txt"))', **{"pw.txt": "LEAKfile\n"}),
    "fixture": passed('file("~/pw")', "", "files: {~/pw: in/x}", **{"in/x": "LEAKhome"}),
    "json-syntax": passed("local.p", **{"more.tf.json": '{"locals": {"p": "${local.q}", "q": "LEAKjson"}}'}),
    "module-output": (
        'module "m" { source = "./m" }\n' + fails_with("module.m.o"),
        "",
        {"m/main.tf": 'output "o" {\n value = "LEAKoutput"\n sensitive = true\n}'},
    ),
    "handed-on": (
        'variable "o" {}\n' + fails_with("sensitive(var.o)"),
        "inputs_from: {dir: first}",
        {
            "first/main.tf": 'resource "terraform_data" "a" { input = "LEAKfirst" }\n'
            'output "o" { value = terraform_data.a.output }'
        },
    ),
    "state": (
        'resource "terraform_data" "a" {}\n' + fails_with("sensitive(terraform_data.a.id)"),
        "state: s.json",
        {"s.json": state(id="LEAKid")},
    ),
    "cli-args-file": (
        MARKED + fails_with("var.s"),
        "env: {TF_CLI_ARGS_plan: -var-file=x.tfvars}",
        {"x.tfvars": 's = "LEAKargs"'},
    ),
    "remote-state": (
        'data "terraform_remote_state" "a" {\n backend = "local"\n config = { path = "a.tfstate" }\n}\n'
        + fails_with("sensitive(data.terraform_remote_state.a.outputs.o)"),
        "",
        {"a.tfstate": state(id="a")},
    ),
    "old-remote-state": (
        'data "terraform_remote_state" "a" {\n backend = "local"\n config = { path = "a.tfstate" }\n}\n'
        + fails_with("data.terraform_remote_state.a.outputs.o"),
        "",
        {"a.tfstate": old_state()},
    ),
    "own-state": (
        'resource "terraform_data" "a" {}\n' + fails_with("sensitive(terraform_data.a.id)"),
        "",
        {"terraform.tfstate": state(id="LEAKid")},
    ),
    "data-file": passed(
        "data.local_file.a.content", 'data "local_file" "a" { filename = "pw" }\n', pw="LEAKdata"
    ),
    "sensitive-file": (
        'data "local_sensitive_file" "a" { filename = "${path.module}/pw" }\n'
        + fails_with("data.local_sensitive_file.a.content"),
        "",
        {"pw": "LEAKdata"},
    ),
    "second-read": (
        'locals { p = sensitive(file("pw")) }\n' + fails_with('file("${path.module}/pw")'),
        "",
        {"pw": "LEAKtwice"},
    ),
    "provider-mark": (
        'variable "s" {}\nresource "local_sensitive_file" "a" {\n filename = "a"\n content = var.s\n}\n'
        + fails_with("var.s"),
        "vars: {s: LEAKmark}",
        {},
    ),
    "table": (
        fails_with('csvdecode(file("a.csv"))[0].password'),
        "",
        {"a.csv": 'name,password\r\nb,"LEAK,c"\r\n'},
    ),
    "document-in-variable": (
        'variable "s" {}\n' + fails_with("yamldecode(var.s).auth.password"),
        "",
        {"terraform.tfvars": "s = <<E\nauth:\n  password: LEAKchart\nE\n"},
    ),
    "document-in-code": (fails_with(r'jsondecode("{\"api_token\": \"LEAKinline\"}").api_token'), "", {}),
    "named-file": (
        'locals { db_password = true ? trimspace(file("a.txt")) : "LEAKelse" }\n'
        + fails_with("local.db_password"),
        "",
        {"a.txt": "LEAKnamed\n"},
    ),
    "import-block": (
        'import {\n to = random_password.a\n id = "LEAKimport"\n}\n'
        'resource "random_password" "a" {\n length = 10\n}\n' + fails_with("random_password.a.result"),
        "",
        {},
    ),
    "state-by-another-name": (
        'data "terraform_remote_state" "a" {\n backend = "local"\n config = { path = "a.json" }\n}\n'
        + fails_with("data.terraform_remote_state.a.outputs.o"),
        "",
        {"a.json": state(id="a")},
    ),
    "reply": passed(
        "jsondecode(data.http.a.response_body).pw",
        'data "http" "a" { url = "https://api.example.test/a" }\n',
        "replies: [{request: GET api.example.test/a, json: {pw: LEAKreply}}]",
    ),
    "test-json": (
        MARKED + fails_with("var.s"),
        "steps: [test]",
        {"a.tftest.json": '{"run": {"a": {"variables": {"s": "LEAKtest"}}}}'},
    ),
    "test-directory": (
        MARKED + fails_with("var.s"),
        "steps: [test -test-directory=spec]",
        {"spec/a.tftest.hcl": 'variables { s = "LEAKtest" }\nrun "a" {}'},
    ),
    "test-file": (
        MARKED + fails_with("var.s"),
        "steps: [test]",
        {"a.tftest.hcl": 'run "a" {\n variables {\n s = "LEAKtest"\n }\n}'},
    ),
}


def cases(forms):
    files = {}
    for name, (main, spec, more) in forms.items():
        files |= case(name, main, spec) | {f"cases/{name}/{path}": text for path, text in more.items()}
    return files


def leaks(text):
    return [line[:200] for line in text.splitlines() if re.search(r"(?i)leak|7\.?654321", line)]


def everything(folder, *ran):
    reports = (path for path in (folder.root / "report").glob("*") if path.is_file())
    return "\n".join([*(one.text for one in ran), *(p.read_text() for p in reports), *stored(folder.root)])


@pytest.fixture(autouse=True)
def _no_leak_in_a_path(tmp_path):
    assert not leaks(str(tmp_path))


def test_every_form_is_hidden_and_the_message_stays(project):
    folder = project(cases(FORMS))
    ran = folder.run("--report", "report")
    said = {cell["case"]: " ".join(d["detail"] for d in cell["diagnostics"]) for cell in ran.cells}
    assert {name: text for name, text in said.items() if QUOTED not in text} == {}
    assert said.keys() == FORMS.keys()
    assert not leaks(everything(folder, ran))


def test_a_short_secret_leaves_the_engines_words_alone(project):
    main = MARKED + 'variable "user" { sensitive = true }\noutput "o" { value = var.nope }\n'
    [said] = project(case("a", main, "vars: {user: variable, s: a}")).run().cell["diagnostics"]
    assert "can be declared with a variable" in said["detail"]
    assert "(sensitive)" not in str(said)


def test_where_no_decoy_fails_alike_only_summary_and_place_are_shown(project):
    main = MARKED + (
        'resource "terraform_data" "a" {\n lifecycle {\n precondition {\n'
        ' condition = md5(var.s) != md5(file("x"))\n error_message = nonsensitive(var.s)\n }\n }\n}\n'
    )
    spec = "vars: {s: LEAKonly}\nexpect: {outcome: fail, error: LEAKonly}"
    folder = project(case("a", main, spec) | {"cases/a/x": "LEAKonly"})
    ran = folder.run("--report", "report")
    [said] = ran.cell["diagnostics"]
    assert (said["summary"], said["detail"], said["line"]) == ("Resource precondition failed", "", 5)
    assert ran.cell["verdict"] == "expected"
    assert not leaks(everything(folder, ran))


def test_an_error_message_that_is_written_out_stays(project):
    message = 'Choose a "long" one, of 12 letters.'
    check = f'validation {{\n condition = var.s != file("x")\n error_message = {json.dumps(message)}\n}}'
    main = f'variable "s" {{\n sensitive = true\n {check}\n}}'
    ran = project(case("a", main, "vars: {s: LEAKonly}") | {"cases/a/x": "LEAKonly"}).run()
    assert (message in ran.cell["diagnostics"][0]["detail"], leaks(ran.text)) == (True, [])


def test_a_quoted_line_lacks_a_literal_that_is_named_as_a_secret(project):
    ran = project(case("a", 'resource "terraform_data" "a" { password = "LEAK$line" }')).run()
    assert ('password = "(sensitive)"' in ran.cell["diagnostics"][0]["code"], leaks(ran.text)) == (True, [])


def test_a_secret_in_a_summary(project):
    """Before 0.12 the whole message is the summary. No decoy makes this one fail."""
    value = 'base64decode(substr(var.token, 0, 1) == "L" ? var.token : "")'
    main = f'variable "token" {{}}\noutput "o" {{\n value = "${{{value}}}"\n}}'
    ran = project(case("a", main, "vars: {token: LEAKold}"), "engines: {terraform: 0.11.14}").run()
    assert "failed to decode base64 data (sensitive)" in ran.cell["diagnostics"][0]["summary"]
    assert not leaks(ran.text)


def test_answers_that_a_decoy_shares_by_chance_are_hidden(project):
    answers = ["length(var.s)", "length(var.s[0])", 'var.s[0] == "x"', "length(var.s[0]) > 1", "var.s[1]"]
    main = "".join(f'output "o{n}" {{ value = nonsensitive({a}) }}\n' for n, a in enumerate(answers))
    main += 'resource "terraform_data" "a" { for_each = toset([nonsensitive(var.s[0])]) }\n'
    main += 'resource "terraform_data" "b" { for_each = toset(["plain"]) }\n' + PASSES
    spec = "vars: {s: [LEAKkey, true]}\nexpect: {outputs: {o1: 7654321}, actions: {}}"
    ran = project(case("a", MARKED + main, spec)).run()
    assert ran.cell["outputs"] == {f"o{n}": "(sensitive)" for n in range(len(answers))} | {"sum": 2}
    assert list(ran.cell["actions"]) == ['terraform_data.a["(sensitive)"]', 'terraform_data.b["plain"]']
    assert not leaks(ran.text)


def test_what_steps_print_and_leave(project):
    main = """
        variable "s" {}
        resource "terraform_data" "a" {
          input = var.s
          provisioner "local-exec" { command = "echo pw ${upper(var.s)} end > made.txt" }
        }
        output "o" {
          value     = var.s
          sensitive = true
        }
    """
    spec = """
        vars: {s: leakprint}
        steps: [apply, state pull, output -json, {run: console, stdin: 'nonsensitive(sensitive("LEAKin"))'}]
        expect:
          at: {state: {stdout: leakprint}, output: {stdout: '"type": "string"'}}
          stdout: LEAKin
          files: {made.txt: LEAKPRINT}
    """
    folder = project(case("a", main, spec))
    ran = folder.run("--report", "report")
    *_, pulled, output, console = ran.cell["steps"]
    assert (ran.cell["verdict"], console["files"]) == ("expected", {"made.txt": "pw (sensitive) end\n"})
    assert json.loads(output["stdout"])["o"] == {"sensitive": True, "type": "string", "value": "(sensitive)"}
    assert "terraform_data" in pulled["stdout"]
    assert not leaks(everything(folder, ran))


def test_a_set_up_that_fails(project):
    ran = project(case("a", MARKED + fails_with("var.s"), "vars: {s: LEAKprior}\nprior: {dir: .}")).run()
    assert QUOTED in ran.cell["reason"]
    assert not leaks(ran.text)


DSN = {
    "cases/a/main.tf": 'variable "users" {}\n'
    + CALL % "each.value.password\n for_each = var.users"
    + 'output "dsn" { value = "pg://app:${var.users.app.password}@db/${yamldecode("25_000")}" }\n'
    + 'output "name" { value = "${var.users.app.name}${yamldecode("25_000")}" }\n',
    "cases/a/m/main.tf": 'variable "pw" { sensitive = true }\n',
    "cases/a/terraform.tfvars": 'users = {\n app = { name = "n", password = "LEAKME123" }\n}\n',
    "cases/a/case.yaml": "",
}
TWO = "engines: {terraform: [1.9.8, 1.10.0]}"
SPAN = ">= 1.9.8, <= 1.10.0"


def test_bisect_and_record_see_a_difference_that_they_do_not_show(project):
    folder = project(DSN, TWO)
    bisected = folder.cli("bisect", "cases/a", "--terraform", SPAN)
    assert ("dsn" in bisected.out, "n25000" in bisected.out) == (True, True)
    recorded = folder.cli("record", "cases/a")
    text = (folder.root / "cases/a/case.yaml").read_text()
    assert "n25000" in text
    assert folder.cli("run").status == 0
    assert not leaks(everything(folder, bisected, recorded) + text)


def test_record_keeps_a_rule_that_quotes_a_secret(project):
    spec = "vars: {s: abc}\nexpect: {outputs: {o: ABC}}\n"
    folder = project(case("a", MARKED + 'output "o" { value = nonsensitive(upper(var.s)) }', spec))
    assert folder.cli("record", "cases/a").status == 0
    assert "ABC" in (folder.root / "cases/a/case.yaml").read_text()


def test_new_writes_no_secret_into_case_yaml(project):
    folder = project({"r/main.tf": MARKED + 'variable "p" {}\n' + fails_with("var.s")})
    given = ("--var", "s=LEAK1", "--var", "p=plain", "--env", "MY_TOKEN=LEAK2")
    given += ("--env", "TF_CLI_ARGS_plan=-var=s=LEAK4")
    made = folder.cli("new", "a", "--from", "r", *given, "--step", "plan -var s=LEAK3")
    text = (folder.root / "cases/a/case.yaml").read_text()
    assert (made.status, "plain" in text, folder.cli("run").status) == (0, True, 0)
    assert not leaks(everything(folder, made) + text)


def test_a_printed_command_takes_a_steps_values_from_the_shell(project):
    folder = project({"r/main.tf": MARKED + 'output "o" { value = yamldecode("25_000") }'}, None)
    ran = folder.cli("bisect", "r", "--terraform", SPAN, "--step", "plan -var s=LEAKstep")
    assert "${TF_VAR_s:?}" in ran.out
    assert not leaks(ran.text)


REAL = {
    "m/main.tf": 'variable "a" {}\nvariable "b" {}\n'
    'output "dsn" { value = "pg://${var.a}@db/${yamldecode("25_000")}" }\n'
    'output "own" { value = "own${yamldecode("35_000")}" }\n'
    'resource "terraform_data" "r" {\n for_each = toset([var.b])\n'
    ' input = "${var.b}${yamldecode("1_0")}"\n}\n',
    "m/terraform.tfvars": 'a = "LEAKfile"\n',
}


@pytest.mark.parametrize(
    "command",
    [
        ("check", "m", "--terraform", SPAN),
        ("diff", "m", "--from", "terraform=1.9.8", "--to", "terraform=1.10.0"),
    ],
    ids=["check", "diff"],
)
def test_real_inputs_need_no_mark(project, command):
    folder, command = project(REAL), (*command, "--var", "b=LEAKflag")
    ran, document = folder.cli(*command), folder.cli(*command, "--json")
    reported = folder.cli("report", "--out", "report")
    assert ("dsn" in ran.out, "own35000" in ran.out, "--show-values" in ran.out) == (True, True, True)
    assert not leaks(everything(folder, ran, document, reported))
    assert "LEAKfile" in folder.cli(*command, "--show-values").out


def test_only_a_cell_with_secrets_and_something_to_show_runs_again(project, monkeypatch):
    ran, run = [], Engine.run
    monkeypatch.setattr(Engine, "run", lambda self, step: ran.append(step.name) or run(self, step))
    fails = 'variable "v" {}\noutput "e" { value = tobool(var.v) }'
    files = case("plain", fails, "vars: {v: x}") | case("quiet", MARKED, "vars: {s: x}")
    files |= case("unset", 'variable "s" {\n sensitive = true\n default = null\n}\n' + fails, "vars: {v: x}")
    project(files).run()
    assert sorted(ran) == sorted(["init", "validate", "plan"] * 3)


def test_no_published_hash_tells_a_secret_and_changed_still_does(project, monkeypatch, tmp_path):
    def hashes(pin):
        [result] = (
            Harness(folder.write(case("a", MARKED, f"vars: {{s: {pin}}}")).root).run(changed=True).results
        )
        return result.case_hash, result.fingerprint

    folder = project({})
    first, second = hashes(1234), hashes(98765)
    assert (first[0] == second[0], first[1] == second[1]) == (True, False)
    assert Harness(folder.root).run(changed=True).left_out == 1
    assert stat.S_IMODE((tmp_path / "state/tfmatrix/hash-key").stat().st_mode) == 0o600
    # Someone else, who guesses right, gets another fingerprint.
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
    assert hashes(98765)[1] != second[1]


def test_a_line_that_does_not_parse_is_not_quoted_beside_a_mark(project):
    ran = project(case("a", 'variable "s" {\n sensitive = true\n default = "LEAKline" "more"\n}')).run()
    assert (ran.cell["diagnostics"][0]["line"], leaks(ran.text)) == (3, [])


def test_a_mark_in_a_module_whose_source_is_computed(project):
    main = 'variable "s" {}\nlocals { m = "m" }\n' + CALL.replace("./m", "./${local.m}") % "var.s"
    files = case("a", main, "vars: {s: LEAKcomputed}") | {"cases/a/m/main.tf": CHILD}
    ran = project(files, "engines: {opentofu: 1.11.5}").run()
    assert (QUOTED in ran.cell["diagnostics"][0]["detail"], leaks(ran.text)) == (True, [])
