"""Stands in for the cloud behind a state that the user gave: what the state says is taken to be true."""

import threading
from typing import Any

import msgpack

from tfmatrix.proxy.messages import decode, encode
from tfmatrix.proxy.values import packed, unpack

# Their resources exist only in the state, so their own refresh needs nothing.
_SELF_CONTAINED = ("null_", "random_", "time_", "tls_")


class GivenState:
    """Refreshes resources to what the state says. One serves a whole cell, and learns from each plan."""

    def __init__(self) -> None:
        self._filled: dict[tuple[str, str], Any] = {}
        self._learning = threading.Lock()

    def refreshed(self, request: bytes) -> bytes | None:
        """The answer to ReadResource: the resource as it was. None where the provider can answer itself."""
        asked = decode("RefreshRequest", request)
        if asked.type_name.startswith(_SELF_CONTAINED):
            return None
        value = unpack(asked.value)
        with self._learning:
            filled = self._filled.get(_key(asked.type_name, value))
        state = packed(filled) if filled else {"msgpack": asked.value.msgpack, "json": asked.value.json}
        identity = {"identity": asked.identity} if asked.identity else {}
        return encode("RefreshResponse", value=state, private=asked.private, **identity)

    def learn(self, request: bytes, response: bytes) -> None:
        """Note the attributes that a plan sets though neither the state nor the configuration has them.

        A newer provider has added those, and a real refresh would have read them. So the next one does.
        """
        asked, answer = decode("PlanRequest", request), decode("PlanResponse", response)
        prior, config, planned = unpack(asked.prior), unpack(asked.config), unpack(answer.planned)
        if asked.type_name.startswith(_SELF_CONTAINED) or not (prior and config and planned):
            return
        # Whether a refresh would avert a replacement is not known, so that stays in the plan.
        replacing = {path.steps[0].name for path in answer.requires_replace if path.steps}
        filled = _with_new_attributes(prior, config, {k: v for k, v in planned.items() if k not in replacing})
        if filled != prior:
            with self._learning:
                self._filled.setdefault(_key(asked.type_name, prior), filled)


def _key(type_name: str, value: Any) -> tuple[str, str]:
    return type_name, repr(_essence(value))


def _essence(value: Any) -> Any:
    """A value without what is null or empty, which engines and providers turn into each other."""
    if isinstance(value, dict):
        return {
            key: kept for key in sorted(value) if (kept := _essence(value[key])) not in (None, "", [], {})
        }
    return sorted(map(_essence, value), key=repr) if isinstance(value, list) else value


def _with_new_attributes(prior: Any, config: Any, planned: Any) -> Any:
    if prior is None and config is None and _is_known(planned):
        return planned
    if all(isinstance(value, dict) for value in (prior, config, planned)):
        return {
            key: _with_new_attributes(value, config.get(key), planned.get(key))
            for key, value in prior.items()
        }
    if all(isinstance(value, list) and len(value) == 1 for value in (prior, config, planned)):
        return [_with_new_attributes(prior[0], config[0], planned[0])]
    return prior


def _is_known(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_known, value.values()))
    return all(map(_is_known, value)) if isinstance(value, list) else not isinstance(value, msgpack.ExtType)
