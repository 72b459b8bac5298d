"""Small configurations, and ways to watch what runs."""

import json
import subprocess
import time

import psutil

from tfmatrix.engine.commands import Command
from tfmatrix.engine.output import read_output
from tfmatrix.execution.classify import Evidence, classify
from tfmatrix.model.marks import as_shown
from tfmatrix.model.results import BuildInfo, CellRun, Observation, Result, StepResult

PASSES = 'output "sum" {\n  value = "${1 + 1}"\n}\n'
FAILS = 'output "gone" {\n  value = "${var.absent}"\n}\n'
EXPECTS_FAILURE = "expect: {outcome: fail, error: absent}\n"
WITH_EXTERNAL = "providers: {external: 2.3.5}\n"


def case(name, main, spec=""):
    return {f"cases/{name}/case.yaml": spec, f"cases/{name}/main.tf": main}


def shell_case(name, script, spec=""):
    """A case whose plan runs a shell script. What it prints is the output `said`."""
    main = """
        data "external" "script" {
          program = ["/bin/sh", "${path.module}/wrapper.sh"]
        }
        output "said" {
          value = data.external.script.result.said
        }
    """
    wrapper = "printf '{\"said\": \"%s\"}' \"$(sh script.sh 2>/dev/null | tr -d '\"\\\\' | tr '\\n' ' ')\"\n"
    files = {f"cases/{name}/wrapper.sh": wrapper, f"cases/{name}/script.sh": script}
    return case(name, main, WITH_EXTERNAL + (spec or "expect: {outputs: {}}\n")) | files


def own_engine(program, version="1.15.5"):
    """A matrix with one engine of the user's own."""
    return f"engines: {{terraform: [{{version: {version}, path: {json.dumps(str(program))}}}]}}\n"


def processes_with(word):
    return [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or ())]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def essence(cell):
    """What must not depend on the runtime, the proxy or the interface."""
    said = sorted(
        (d["severity"], d["summary"], d["detail"], d["file"] or "", d["line"] or 0)
        for d in cell["diagnostics"]
    )
    return cell["id"], cell["outcome"], cell["step"], said, cell["outputs"], cell["actions"]


def ending(era, status, stdout, stderr, command="plan", **evidence):
    """What the classifier makes of one command's output."""
    return classify(
        Evidence(Command.parse(tuple(command.split())), read_output(era, status, stdout, stderr), **evidence)
    )


def observed(outcome, step="plan", *, not_run=None, guessed=(), **fields):
    """An observation of one step."""
    return Observation(
        (StepResult(step, step, outcome, not_run=not_run, **fields),), not_run, guessed=guessed
    )


def cell_run(outcome, step=None, *, engine="1.15.5", providers=(), reason=None, **shown):
    """A made-up run of one step, which has `diagnostics`, `outputs`, `actions` or `values`."""
    build = BuildInfo("terraform", engine, None, None)
    if "actions" in shown:
        shown.setdefault("outputs", {})
    steps = (StepResult(step or "plan", step or "plan", outcome, **shown),)
    names = {"id": engine, "case": "a", "variant": "b", "runtime": "sandbox"}
    text = {key: as_shown(value) for key, value in shown.items()}
    reason = text.pop("remark", reason)
    result = Result(
        engine=build, providers=providers, outcome=outcome, step=step, reason=reason, **names, **text
    )
    return CellRun(Observation(steps, engine=build), result)


def git(folder, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.test")
    return subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True).stdout


def commit_all(folder):
    """Make the folder a repository, if it is none, and commit all that it does not ignore."""
    git(folder, "init", "--quiet")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--message", "all")
