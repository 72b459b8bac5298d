"""What each engine release can do. Every version boundary is named here, once."""

from dataclasses import dataclass

from tfmatrix.model.toolchain import DEFAULT_HOSTS, Build, short_name

_Numbers = tuple[int, ...]
# Commands that some release lacks: Terraform's first with it, its first without it, and OpenTofu's first.
_COMMAND_SPANS: dict[str, tuple[_Numbers, _Numbers | None, _Numbers | None]] = {
    "0.12checklist": ((0, 11, 14), (0, 12), None),
    "0.12upgrade": ((0, 12), (0, 13), None),
    "0.13upgrade": ((0, 13), (0, 14), None),
    "metadata": ((1, 4), None, ()),
    "modules": ((1, 10), None, None),
    "providers": ((0, 10), None, ()),
    "providers lock": ((0, 14), None, ()),
    "providers mirror": ((0, 13), None, ()),
    "providers schema": ((0, 12), None, ()),
    "query": ((1, 14), None, None),
    "state identities": ((1, 12), None, None),
    "state replace-provider": ((0, 13), None, ()),
    "test": ((1, 6), None, ()),  # before that, an unrelated experiment
    "workspace": ((0, 10), None, ()),
}


@dataclass(frozen=True)
class Era:
    """One engine release, and what it can do."""

    engine: str
    numbers: tuple[int, ...]

    @staticmethod
    def of(engine: Build) -> "Era":
        """An engine that resolved to no version counts as a current one."""
        return Era(engine.name, engine.version.numbers if engine.version else (1, 99, 0))

    def _from(self, *terraform: int, opentofu: tuple[int, ...] = ()) -> bool:
        return self.numbers >= (terraform if self.engine == "terraform" else opentofu)

    @property
    def installs_providers(self) -> bool:
        """0.9 has its providers built in."""
        return self._from(0, 10)

    def takes_variables(self, command: str) -> bool:
        """Whether a command that evaluates nothing still takes -var, for module sources and backends."""
        if command == "validate" and self.installs_providers and not self._from(0, 12):
            return True
        reads_only_state = command in ("output", "state list", "state show", "untaint", "force-unlock")
        if reads_only_state or command.startswith("workspace"):
            return self.engine == "opentofu" and self.numbers >= (1, 8)
        return self._from(1, 15, opentofu=(1, 8))

    def has_command(self, command: str) -> bool:
        first, end, opentofu = _COMMAND_SPANS.get(command, ((), None, ()))
        if self.engine == "opentofu":
            return opentofu is not None and self.numbers >= opentofu
        return self.numbers >= first and (end is None or self.numbers < end)

    @property
    def destroy_approval(self) -> str:
        return "-auto-approve" if self._from(0, 11, 4) else "-force"

    @property
    def has_ephemeral_variables(self) -> bool:
        """A saved plan does not hold them, so `apply` must be given them again."""
        return self._from(1, 10, opentofu=(1, 11))

    @property
    def has_json(self) -> bool:
        """`validate -json` and `show -json`; before them, errors have no fixed layout either."""
        return self._from(0, 12)

    @property
    def reattaches(self) -> bool:
        return self._from(0, 12, 26)

    @property
    def has_provider_addresses(self) -> bool:
        return self._from(0, 13)

    @property
    def marks_sensitive(self) -> bool:
        """In a plan's JSON, what a provider calls sensitive."""
        return self._from(0, 15, 2)

    @property
    def plan_has_json(self) -> bool:
        return self._from(0, 15, 3)

    @property
    def init_has_json(self) -> bool:
        return self._from(1, 9, opentofu=(1, 7))

    @property
    def reads_tofu_files(self) -> bool:
        return self.engine == "opentofu" and self.numbers >= (1, 8)

    def enforces_required_version(self, file: str) -> bool:
        return self.engine == "terraform" or self.numbers < (1, 12) or ".tofu" in file

    @property
    def protocols(self) -> tuple[int, ...]:
        return (5, 6) if self._from(0, 15, 4) else (5,) if self._from(0, 12) else (4,)

    def has_built_in(self, provider: str) -> bool:
        return not self.installs_providers or (provider == "hashicorp/terraform" and self._from(0, 11, 1))

    def addresses(self, provider: str) -> list[str]:
        """Every full address under which this engine may look for a provider."""
        legacy = f"{DEFAULT_HOSTS['terraform']}/-/{short_name(provider)}"
        if not self.has_provider_addresses:
            return [legacy]
        if provider.count("/") == 2:
            return [provider]
        # A configuration or a prior state may name either host. 0.13 also reads the state of 0.12.
        both = [f"{host}/{provider}" for host in DEFAULT_HOSTS.values()]
        return both if self._from(0, 14) else [*both, legacy]
