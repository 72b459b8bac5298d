"""Runs an engine by itself on a folder, without a network, and reads its answer with none of our code."""

import json
import os
import shutil
import subprocess

from tests.conftest import need, real_program

PROVIDERS = {"null": "3.3.0", "random": "3.7.2"}
_NO_NETWORK = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
_STEPS = {"init": [], "validate": ["-json"], "plan": ["-json", "-out=plan"], "show": ["-json", "plan"]}


class BareEngine:
    def __init__(self, name, version, scratch):
        need(shutil.which("unshare") and subprocess.run([*_NO_NETWORK, "true"]).returncode == 0, "unshare")
        self._program = real_program(name, version)
        self._plugins = scratch / "plugins"
        self._env = {"HOME": str(scratch), "CHECKPOINT_DISABLE": "1", "TF_DISABLE_PLUGIN_TLS": "1"}
        self._env |= {"TF_INPUT": "0", "PATH": os.environ["PATH"], "GOGC": "800"}
        machine = "linux_arm64" if os.uname().machine == "aarch64" else "linux_amd64"
        host = "registry.opentofu.org" if name == "opentofu" else "registry.terraform.io"
        for provider, release in PROVIDERS.items():
            place = self._plugins / host / "hashicorp" / provider / release / machine
            place.mkdir(parents=True)
            program = real_program(f"hashicorp/{provider}", release)
            (place / f"terraform-provider-{provider}_v{release}").symlink_to(program)

    def answer(self, folder):
        """In the shape of `answer_of`. It writes in the folder."""
        for step, flags in _STEPS.items():
            flags = ["-json", f"-plugin-dir={self._plugins}"] if step == "init" else flags
            command = [*_NO_NETWORK, self._program, step, "-no-color", *flags]
            done = subprocess.run(command, cwd=folder, env=self._env, capture_output=True, text=True)
            if done.returncode:
                return {"outcome": "fail", "step": step, "errors": _errors(done.stdout)}
        plan = json.loads(done.stdout)
        changes = {c["address"]: c["change"]["actions"][0] for c in plan.get("resource_changes", ())}
        outputs = plan["planned_values"].get("outputs", {})
        return {"outcome": "pass", "actions": changes, "outputs": {k: v["value"] for k, v in outputs.items()}}


def answer_of(cell):
    """What a cell of `--json` says."""
    if cell["outcome"] == "pass":
        return {key: cell[key] for key in ("outcome", "actions", "outputs")}
    errors = {(d["summary"], d["file"], d["line"]) for d in cell["diagnostics"] if d["severity"] == "error"}
    return {"outcome": cell["outcome"], "step": cell["step"], "errors": {e for e in errors if e[1]}}


def _errors(stdout):
    if stdout.startswith("{\n"):
        found = json.loads(stdout)["diagnostics"]
    else:
        records = [json.loads(line) for line in stdout.splitlines() if line.startswith("{")]
        found = [record["diagnostic"] for record in records if "diagnostic" in record]
    placed = (d for d in found if d["severity"] == "error" and d.get("range"))
    return {(d["summary"], d["range"]["filename"], d["range"]["start"]["line"]) for d in placed}
