"""Who a cell is: the accounts, profiles, contexts and shipped stubs that its provider blocks ask for."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

from tfmatrix.cloud.messages import Request
from tfmatrix.data import cloud_facts, serves
from tfmatrix.model.steps import Step
from tfmatrix.model.toolchain import Build, short_name

DEFAULT_ACCOUNT = "123456789012"
_SIGNED_BY = re.compile(r"Credential=([^/]*)/[^/]*/([^/]*)/")
_ROLE = re.compile(r"arn:[\w-]+:iam::([0-9]{12}):role/(?:.*/)?([\w+=,.@-]+)")
_ROLE_KEY = re.compile(r"ASIASTUB([0-9]{12})")  # as data/clouds/aws.yaml hands it out
_PARTITIONS = {"cn-": "aws-cn", "us-gov-": "aws-us-gov"}
_NAME = r"[\w@+:/. -]{1,200}"
_FAR_FUTURE = 4_102_444_800
_CHOOSES_ACCOUNT = {"assume_role", "assume_role_with_web_identity", "allowed_account_ids"}


class SignIn:
    """Learns what providers will ask for: by a guess from the files, and exactly from the proxy."""

    def __init__(self) -> None:
        self._profiles: set[str] = set()
        self._contexts: set[str] = set()
        self._accounts: dict[str, str] = {}  # by access key
        self._usual_account: str | None = None
        self._env: Mapping[str, str] = {}

    def guess(self, step: Step) -> None:
        words, self._env = step.target.config.words, step.inputs.env
        if uses_profiles(step):
            self._profiles |= {"default", *_guessed(step, "profile")}
        if words & {"config_path", "config_paths"}:
            self._contexts |= {"default", *_guessed(step, "context")}
        if "allowed_account_ids" in words:
            text = _text_of(step)
            named = re.search(r"allowed_account_ids[^\]]{0,40}?\b([0-9]{12})\b", text)
            if account := named or re.search(r'["=]([0-9]{12})\b', text):
                self._usual_account = account[1]

    def learn(self, provider_type: str, settings: Any) -> bool:
        """Take in a provider's settings. True if the files have changed."""
        before = len(self._profiles) + len(self._contexts)
        if provider_type == "aws":
            self._learn_aws(settings)
        elif provider_type in ("kubernetes", "helm"):
            for own in (settings, *_listed(settings.get("kubernetes"))):
                self._contexts |= _names([own.get("config_context")])
        return len(self._profiles) + len(self._contexts) > before

    @property
    def files(self) -> dict[str, bytes]:
        """By their paths from the cell's home."""
        profiles, contexts = sorted(self._profiles), sorted(self._contexts)
        files = {}
        if profiles:
            # Both have the keys, since a provider's settings may name another file in place of one.
            keys = "[{}]\naws_access_key_id = {}\naws_secret_access_key = placeholder\n"
            sections = {name: name if name == "default" else f"profile {name}" for name in profiles}
            files[".aws/credentials"] = "".join(keys.format(name, _key_of(name)) for name in profiles)
            files[".aws/config"] = "".join(keys.format(sections[name], _key_of(name)) for name in profiles)
        if contexts:
            named = [{"name": name, "context": {"cluster": "stub", "user": "stub"}} for name in contexts]
            files[".kube/config"] = json.dumps(cloud_facts("kubernetes")["kubeconfig"] | {"contexts": named})
        return {place: text.encode() for place, text in files.items()}

    def chosen_account(self, request: Request) -> str | None:
        """The AWS account that a provider's settings tie to the key that signed this."""
        key, _ = _signer(request)
        if role := _ROLE_KEY.fullmatch(key):
            return role[1]
        return None if key.startswith("ASIA") else self._accounts.get(key, self._usual_account)

    def values(self, request: Request) -> dict[str, str]:
        """For the ${names} of the shipped replies."""
        form = dict(parse_qsl(request.body.decode(errors="replace")))
        role, (_, region) = _ROLE.fullmatch(form.get("RoleArn", "")), _signer(request)
        return {
            "account": role[1] if role else self.chosen_account(request) or DEFAULT_ACCOUNT,
            "role": role[2] if role else "stub",
            "partition": next(
                (name for start, name in _PARTITIONS.items() if region.startswith(start)), "aws"
            ),
            "token": _azure_token(request.path.strip("/").partition("/")[0], form.get("client_id", "")),
            "resource_providers": _azure_resource_providers(),
        }

    def _learn_aws(self, settings: Any) -> None:
        profile = settings.get("profile") or self._env.get("AWS_PROFILE")
        self._profiles |= _names([profile])
        allowed = sorted(
            account for account in _names(settings.get("allowed_account_ids")) if account.isdigit()
        )
        if allowed and not any(role.get("role_arn") for role in _listed(settings.get("assume_role"))):
            own = _names([settings.get("access_key"), self._env.get("AWS_ACCESS_KEY_ID")])
            usual = cloud_facts("aws")["keys"]["AWS_ACCESS_KEY_ID"]
            for key in own or [_key_of(str(profile or "default")) if self._profiles else usual]:
                if self._accounts.get(key) not in allowed:
                    self._accounts[key] = allowed[0]


def uses_profiles(step: Step) -> bool:
    """aws warns of a profile beside keys in the environment, so such a step gets its keys in a file."""
    named = "profile" in step.target.config.words or "AWS_PROFILE" in step.inputs.env
    return named and not any(place.startswith("~/.aws/") for place in step.inputs.files)


def _key_of(profile: str) -> str:
    return f"AKIASTUB{hashlib.sha256(profile.encode()).hexdigest()[:12].upper()}"


def _signer(request: Request) -> tuple[str, str]:
    """The access key and the region of an AWS signature."""
    signed = _SIGNED_BY.search(request.header("authorization"))
    return (signed[1], signed[2]) if signed else ("", "")


def _azure_token(tenant: str, client: str) -> str:
    """An unsigned JWT. Providers read who they are from it, and check nothing."""
    claims = {"tid": tenant, "appid": client, "idtyp": "app", "exp": _FAR_FUTURE, "iat": 0}
    claims["oid"] = "00000000-0000-0000-0000-000000000004"
    parts = (json.dumps(part).encode() for part in ({"alg": "none", "typ": "JWT"}, claims, {}))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


@cache
def _azure_resource_providers() -> str:
    names = cloud_facts("azurerm")["registered"].split()
    spellings = (f"{maker}.{name}" for name in names for maker in ("Microsoft", "microsoft"))
    return json.dumps([{"namespace": name, "registrationState": "Registered"} for name in spellings])


def _listed(blocks: Any) -> list[dict[str, Any]]:
    return [block for block in (blocks if isinstance(blocks, list) else [blocks]) if isinstance(block, dict)]


def _names(values: Iterable[Any] | None) -> set[str]:
    """Those that are known, and fit on a line of a file."""
    listed = values if isinstance(values, list) else []
    return {value for value in listed if isinstance(value, str) and re.fullmatch(_NAME, value)}


def _guessed(step: Step, word: str) -> Iterator[str]:
    """Each text that a setting or a variable with this word in its name is given. Spares do no harm."""
    given = rf'{word}\w{{0,40}}"?(?: *[=:] *|\s*\{{[^}}]{{0,500}}?default *= *)"({_NAME})"'
    return iter(re.findall(given, _text_of(step), re.IGNORECASE))


def _text_of(step: Step) -> str:
    inputs, endings = step.inputs, (".tf", ".tofu", ".tfvars", ".json", ".hcl")
    files = [entry.data for path, entry in step.target.config.tree.items() if path.endswith(endings)]
    files += [*(data for _, data in inputs.var_files), *inputs.files.values()]
    flags = dict(flag.partition("=")[::2] for flag in inputs.var_flags)
    values = json.dumps([flags, dict(inputs.vars), dict(inputs.env)], default=str)
    return "\n".join([values, *(data.decode(errors="replace") for data in files)])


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
