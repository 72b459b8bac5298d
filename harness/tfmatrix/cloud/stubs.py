"""Which of the shipped stubs a step gets."""

from collections.abc import Mapping
from typing import Any

from tfmatrix.data import cloud_facts, serves
from tfmatrix.model.steps import Step
from tfmatrix.model.toolchain import Build, short_name

_CHOOSES_ACCOUNT = {"assume_role", "assume_role_with_web_identity", "allowed_account_ids"}


def shipped_stubs(build: Build, step: Step) -> Mapping[str, Mapping[str, Any]]:
    """A stub would hide the answer of the emulator or of a reply. Then only the case's choice stays."""
    name, cloud = short_name(build.name), step.inputs.cloud
    stubs: dict[str, Any] = cloud_facts(name).get("stubs", {})
    if build.schema:
        return stubs
    if (cloud.emulator and name == "aws") or any(serves(name, reply.host) for reply in cloud.replies):
        hiding = set(stubs)
    else:
        hiding = {"aws_caller_identity"} if _CHOOSES_ACCOUNT & step.target.config.words else set()
    named = {part for key in step.inputs.stubs for part in key.split(".")}
    return {source: stub for source, stub in stubs.items() if source not in hiding - named}
