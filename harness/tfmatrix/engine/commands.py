"""The engines' commands, and the exact arguments of each by era."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from tfmatrix.engine.eras import Era
from tfmatrix.errors import suggestion


@dataclass(frozen=True)
class Traits:
    """What tfmatrix must know of a command."""

    # What there is to compare: its plan, the state after it, its tests, or the text that it prints.
    shows: Literal["plan", "state", "tests", "text"] | None = None
    variables: Literal["always", "by era", "never"] = "by era"
    asks: bool = False  # it takes -input
    changes: bool = False  # it may change real resources
    inspects_providers: bool = False  # it must find them installed, so the proxy cannot serve it


COMMANDS = {
    "init": Traits(asks=True),
    "validate": Traits(),
    "plan": Traits("plan", "always", asks=True),
    **dict.fromkeys(("apply", "destroy"), Traits("state", "always", asks=True, changes=True)),
    "refresh": Traits("state", "always", asks=True),
    "import": Traits(None, "always", asks=True),
    "test": Traits("tests", "always", changes=True),
    **dict.fromkeys(("console", "query"), Traits("text", "always")),
    **dict.fromkeys(("output", "show", "graph", "modules"), Traits("text")),
    **dict.fromkeys(("state list", "state show", "state pull"), Traits("text")),
    **dict.fromkeys(("workspace list", "workspace show"), Traits("text")),
    **dict.fromkeys(("fmt", "metadata functions", "state identities"), Traits("text", "never")),
    **dict.fromkeys(("get", "taint", "untaint", "force-unlock"), Traits()),
    **dict.fromkeys(("state mv", "state rm", "state push", "state replace-provider"), Traits()),
    **dict.fromkeys(("workspace new", "workspace select", "workspace delete"), Traits()),
    **dict.fromkeys(("providers", "providers schema"), Traits("text", inspects_providers=True)),
    **dict.fromkeys(("providers lock", "providers mirror"), Traits(inspects_providers=True)),
    **dict.fromkeys(
        ("0.12checklist", "0.12upgrade", "0.13upgrade"), Traits(None, "never", inspects_providers=True)
    ),
    "version": Traits(None, "never", inspects_providers=True),
}
# Flags whose value may stand as the next word.
_VALUE_FLAGS = {
    *("var", "var-file", "target", "target-file", "exclude", "exclude-file", "replace", "invoke", "out"),
    *("parallelism", "state", "state-out", "backup", "lock-timeout", "plugin-dir", "backend-config"),
    "test-directory",
}
_ASSIGNING_FLAGS = ("var", "backend-config")
_SHELL_OPERATOR = re.compile(r"&&?|\|\|?|;|<{1,3}|[12&]?>>?(&[12]|/dev/null)?")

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
class Argument:
    """A flag with its value, or a word that is no flag."""

    flag: str | None  # without its dashes
    value: str
    start: tuple[str, ...] = ()  # the words before the one that holds the value
    prefix: str = ""  # and the text before the value in that word

    def words(self, value: str | None = None) -> tuple[str, ...]:
        """The words as they were written, perhaps with another value."""
        return (*self.start, self.prefix + (self.value if value is None else value))

    @property
    def assignment(self) -> tuple[str, str] | None:
        """The name and the value, for a flag such as -var NAME=VALUE."""
        return assignment(self.value) if self.flag in _ASSIGNING_FLAGS and "=" in self.value else None


def assignment(text: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE."""
    name, _, value = text.partition("=")
    return name, value


def read_arguments(words: Iterable[str]) -> Iterator[Argument]:
    """The arguments of a command line, however each flag is written."""
    rest = iter(words)
    for word in rest:
        name, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            yield Argument(None, word)
        elif name in _VALUE_FLAGS and not equals and (following := next(rest, None)) is not None:
            yield Argument(name, following, start=(word,))
        else:
            yield Argument(name, value, prefix=word.removesuffix(value))


def with_assigned(words: Iterable[str], value_for: Callable[[str, str, str], str]) -> tuple[str, ...]:
    """A command line with other values in -var and -backend-config. `value_for` gets flag, name and value."""
    changed: list[str] = []
    for argument in read_arguments(words):
        if argument.flag and (pair := argument.assignment):
            changed += argument.words(f"{pair[0]}={value_for(argument.flag, *pair)}")
        else:
            changed += argument.words()
    return tuple(changed)


def words_in_environment(name: str, text: str) -> list[str]:
    """The arguments that an environment variable adds to the engine's commands, if it is one that does."""
    try:
        return shlex.split(text) if name.startswith("TF_CLI_ARGS") else []
    except ValueError:  # the engine cannot split it either, and quotes it
        return text.split()


@dataclass(frozen=True)
class Command:
    """A step's command line, read against the table of commands."""

    name: str  # such as `plan` or `state rm`
    arguments: tuple[str, ...] = ()

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(words: tuple[str, ...]) -> "Command":
        """Read a step's words. It raises ValueError, with a next step, for a command that no engine has."""
        first, second = words[0] if words else "", " ".join(words[:2])
        if operator := next(filter(_SHELL_OPERATOR.fullmatch, words), None):
            raise ValueError(
                f"a step has no shell, so the engine would get '{operator}' as an argument\n"
                "Write one command a step. Give it input with `stdin`, and test its output with `stdout`."
            )
        if second in COMMANDS and len(words) > 1:
            return Command(second, tuple(words[2:]))
        groups = {name.split()[0] for name in COMMANDS if " " in name}
        if first in COMMANDS and (first not in groups or all(w.startswith("-") for w in words[1:2])):
            return Command(first, tuple(words[1:]))
        if first in ("terraform", "tofu"):
            raise ValueError(f"a step has no program\nLeave out '{first}'.")
        if first.startswith("-chdir"):
            raise ValueError("a step cannot start with -chdir\nUse the step's `dir`.")
        members = [name for name in COMMANDS if name.startswith(f"{first} ")]
        if members and len(words) == 1:
            raise ValueError(f"'{first}' needs a second word\nUse one of: {', '.join(members)}.")
        written = second if first in groups else first
        known = members or {name.split()[0] for name in COMMANDS}
        raise ValueError(
            f"'{written}' is not a command of Terraform or OpenTofu\n{suggestion(written, known)}"
        )

    @property
    def traits(self) -> Traits:
        return COMMANDS[self.name]

    def runs_on(self, era: Era) -> bool:
        return era.has_command(self.name) and era.has_command(self.name.split()[0])

    def flag(self, name: str) -> str | None:
        """The value of a flag, however it is written; "" for one without a value."""
        return self._parsed[0].get(name)

    @property
    def operands(self) -> list[str]:
        """The arguments that are no flags."""
        return self._parsed[1]

    @property
    def applies_saved_plan(self) -> bool:
        return self.name == "apply" and bool(self.operands)

    @property
    def failing_statuses(self) -> tuple[int, ...]:
        """The exit statuses by which the engine itself says no."""
        if self.name == "fmt":
            return (1, 2, 3)
        return (1, 2) if self.flag("detailed-exitcode") is not None else (1,)

    def line(self, era: Era, added: "Additions") -> list[str]:
        """The whole command line. What is added comes first, so that the step's own flags win."""
        traits, flags = self.traits, ["-no-color"] if self.name != "providers" or era.has_json else []
        flags += ["-input=false"] if traits.asks else []
        if self.name == "init":
            own_plugins = self.flag("plugin-dir") is not None
            flags += [f"-plugin-dir={added.plugin_dir}"] if era.installs_providers and not own_plugins else []
            flags += ["-upgrade"] if added.upgrade and era.installs_providers else []
        if self._takes_variables(era, added):
            flags += added.variables
        if self.name == "plan" and added.plan_file and not self.flag("out"):
            flags.append(f"-out={added.plan_file}")
        if self.name in ("plan", "apply", "destroy") and not (added.refresh or self.applies_saved_plan):
            flags.append("-refresh=false")
        if self.name == "destroy":
            flags.append(era.destroy_approval)
        elif self.name == "state replace-provider" or (self.name == "apply" and era.installs_providers):
            flags.append("-auto-approve")
        elif self.name == "force-unlock":
            flags.append("-force")
        elif self.name.endswith("upgrade"):
            flags.append("-yes")
        if added.json and self._has_json(era) and self.flag("json") is None:
            flags.append("-json")
        return [*self.name.split(), *flags, *self.arguments]

    def _takes_variables(self, era: Era, added: "Additions") -> bool:
        if self.applies_saved_plan:
            return added.ephemeral and era.has_ephemeral_variables
        variables = self.traits.variables
        return variables == "always" or (variables == "by era" and era.takes_variables(self.name))

    def _has_json(self, era: Era) -> bool:
        if self.name == "init":  # it refuses -json together with a migration
            return era.init_has_json and self.flag("migrate-state") is None
        if self.name == "validate":
            return era.has_json
        return self.traits.shows in ("plan", "state", "tests") and era.plan_has_json

    @cached_property
    def _parsed(self) -> tuple[dict[str, str], list[str]]:
        """The flags by name, and the other arguments."""
        arguments = list(read_arguments(self.arguments))
        flags = {argument.flag: argument.value for argument in arguments if argument.flag is not None}
        return flags, [argument.value for argument in arguments if argument.flag is None]


@dataclass(frozen=True)
class Additions:
    """What tfmatrix may add to a command line."""

    plugin_dir: str
    variables: tuple[str, ...] = ()  # -var and -var-file arguments
    json: bool = True
    plan_file: str | None = None
    refresh: bool = True
    upgrade: bool = False  # the providers are others than at the last `init`
    ephemeral: bool = False  # the configuration may have ephemeral variables
