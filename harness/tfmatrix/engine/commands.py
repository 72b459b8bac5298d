"""The exact arguments of each step, by era."""

from dataclasses import dataclass

from tfmatrix.engine.eras import Era

PLAN_FILE = "tfmatrix.tfplan"
_PLAIN = ["-no-color", "-input=false"]

# TLS between an engine and its own child, and eager garbage collection, are half of a small cell's time.
ENVIRONMENT = {
    "CHECKPOINT_DISABLE": "1",
    "TF_DISABLE_PLUGIN_TLS": "1",
    "TF_IN_AUTOMATION": "1",
    "TF_INPUT": "0",
}
FAST_GC = {"GOGC": "800", "GOMEMLIMIT": "1500MiB"}


def handshake(*protocols: int) -> dict[str, str]:
    """What an engine tells a provider that it starts. The cookie is a public constant."""
    return {
        "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
        "PLUGIN_PROTOCOL_VERSIONS": ",".join(map(str, protocols)),
    }


@dataclass(frozen=True)
class Commands:
    era: Era
    plugin_dir: str
    variables: tuple[str, ...] = ()  # -var and -var-file arguments

    def init(self) -> list[str]:
        plugins = [f"-plugin-dir={self.plugin_dir}"] if self.era.installs_providers else []
        return ["init", *_PLAIN, *plugins, *(["-json"] if self.era.init_has_json else [])]

    def validate(self) -> list[str]:
        variables = self.variables if self.era.validate_takes_variables else ()
        return ["validate", "-no-color", *variables, *(["-json"] if self.era.has_json else [])]

    def plan(self, *, save: bool = False, refresh: bool = True) -> list[str]:
        flags = [f"-out={PLAN_FILE}"] * save + ["-refresh=false"] * (not refresh)
        return ["plan", *_PLAIN, *self.variables, *flags, *(["-json"] if self.era.plan_has_json else [])]

    def show(self) -> list[str]:
        return ["show", "-no-color", "-json", PLAN_FILE]

    def apply(self) -> list[str]:
        approval = ["-auto-approve"] if self.era.installs_providers else []
        return ["apply", *_PLAIN, *self.variables, *approval, *(["-json"] if self.era.plan_has_json else [])]

    def provider_schemas(self) -> list[str]:
        return ["providers", "schema", "-json"]
