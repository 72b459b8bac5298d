"""What each engine release can do. Every version boundary is named here, once."""

from dataclasses import dataclass

from tfmatrix.model.toolchain import DEFAULT_HOSTS, Build, short_name


@dataclass(frozen=True)
class Era:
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

    @property
    def validate_takes_variables(self) -> bool:
        return self.installs_providers and not self._from(0, 12)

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
