"""What a step shows that may depend on something hidden, by the references of its configuration.

The answers err towards yes. What cannot depend is shown as it is; the rest is left to the decoys.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from tfmatrix.data import is_fileless
from tfmatrix.engine.eras import Era
from tfmatrix.engine.phrases import ABOUT_AN_EXPRESSION, ABOUT_THE_CODE, FAILED_CONDITION
from tfmatrix.hcl.file_kinds import is_code, is_state, is_variable_file
from tfmatrix.hcl.graph import (
    Computed,
    Declared,
    FileRead,
    Graph,
    Listing,
    RootVariable,
    Site,
    Unseen,
    Vertex,
    Workspace,
    Written,
    graph_of,
)
from tfmatrix.hcl.modules import USES_PROVIDER
from tfmatrix.model.marks import UNKNOWN, Hidden
from tfmatrix.model.results import Diagnostic
from tfmatrix.model.steps import Step, given_text
from tfmatrix.model.stub_names import REMOTE_STATE
from tfmatrix.model.tree import folder_of, joined
from tfmatrix.secrets.finding import Secrets, changes_state
from tfmatrix.secrets.states import INSTANCE_KEY
from tfmatrix.workspace.surroundings import text_in


class Dependence:
    """Answers for one step of a cell that has something hidden."""

    def __init__(self, secrets: Secrets, step: Step) -> None:
        self._secrets = secrets
        self._step = step
        self._config = step.target.config
        self._clean: set[Vertex] = set()  # known to lead to nothing hidden

    @cached_property
    def _graph(self) -> Graph:
        return graph_of(self._config)

    def of_output(self, name: str) -> bool:
        sites = self._graph.output_sites(name)
        return self._reaches(sites) if sites else True

    def sure_parts(self, output: str, value: Any) -> Any:
        """An output's value with each part marked that surely depends on something hidden.

        A decoy may give such a part the same value by chance. What is written beside it stays.
        """
        sites = self._graph.output_sites(output)
        return self._marked(value, sites[0]) if sites else Hidden(value)

    def written_parts(self, address: str, name: str, value: Any) -> Any:
        """An attribute's value with all marked but the parts that are written without anything hidden."""
        resource, via = self._graph.resource_at(address) or (None, ())
        written = self._graph.sites(resource, [name], via) if resource else []
        parts = written[0].entries if written else {}
        if not (resource and parts and isinstance(value, dict) and value.keys() == parts.keys()):
            return Hidden(value)
        marked = dict(value)
        for key, part in parts.items():
            may_depend = self._reaches([part]) or self._may_be_replaced(resource, [part])
            if may_depend and not says_nothing(value[key]):
                marked[key] = Hidden(value[key])
        return marked

    def _marked(self, value: Any, site: Site) -> Any:
        parts = site.entries
        if not self._reaches([site]) or says_nothing(value):
            return value
        if isinstance(value, dict) and value.keys() == parts.keys() and parts:
            return {key: self._marked(item, parts[key]) for key, item in value.items()}
        # Before 0.12 a list within a list is flattened, so the places may not agree.
        is_nested = Era.of(self._step.target.toolchain.engine).has_json
        if isinstance(value, list) and len(value) == len(parts) and parts and is_nested:
            return [self._marked(item, part) for item, part in zip(value, parts.values(), strict=True)]
        return Hidden(value)

    def of_address(self, address: str) -> bool:
        """Whether the keys in a resource's address may depend on something hidden."""
        if not INSTANCE_KEY.search(address):
            return False
        found = self._graph.resource_at(address)
        return not found or self._may_come_from_a_state or self._reaches(self._graph.repeat_sites(*found))

    def of_attribute(self, address: str, name: str) -> bool:
        if not (found := self._graph.resource_at(address)):
            return True
        resource, via = found
        written = self._graph.sites(resource, [name], via)
        if written and not self._may_be_replaced(resource, written):
            return self._reaches(written)
        return self._reaches([Computed(resource, via)])

    def of_diagnostic(self, diagnostic: Diagnostic) -> bool:
        """Whether its summary or its detail may depend on something hidden."""
        path, line = joined(self._config.root, diagnostic.file or ""), diagnostic.line or 0
        places = self._graph.at_line(path, line)
        if not places or self._step.command[0] == "test" or not self._graph.modules[folder_of(path)].is_whole:
            return True
        if ABOUT_THE_CODE.match(diagnostic.summary):
            return False
        at_line = [site for _, site in self._graph.arguments_at_line(path, line)]
        is_own = ABOUT_AN_EXPRESSION.match(diagnostic.summary) and not FAILED_CONDITION.match(
            diagnostic.summary
        )
        starts: list[Vertex] = list(at_line)
        for declared, _ in places:
            if declared.kind == "variable":
                starts += self._graph.variable(declared.folder, declared.name)
            if not (is_own and at_line) or declared.kind in ("variable", "module"):
                starts += self._whole(declared)
        return self._reaches(starts)

    def of_file_names(self) -> bool:
        """Whether the path of any file that the configuration looks for may depend on something hidden."""
        paths = []
        for declared in self._graph.declarations.values():
            if declared.kind in USES_PROVIDER or declared.kind == "module":
                paths += self._graph.all_sites(declared)
            for site in self._graph.all_sites(declared):
                paths += [site.part(call.path) for call in self._graph.expression(site).file_calls]
        return bool(self._step.stdin) or self._reaches(paths)

    def refers_to_a_secret(self, output: str) -> bool:
        """Whether an output surely depends on something hidden.

        A decoy may give it the same value by chance.
        """
        return self._refers(self._graph, self._graph.output_sites(output))

    def asks_about_a_secret(self) -> bool:
        """The same, for the expressions that `console` is given."""
        lines = (self._step.stdin or "").encode(errors="replace").splitlines()
        return any(self._refers(graph, [site]) for graph, site in map(self._graph.with_expression, lines))

    def _refers(self, graph: Graph, sites: list[Site]) -> bool:
        secrets = self._secrets
        traced = [vertex for vertex, _ in graph.trace(sites, avoids=_is_count)] if secrets.are_given else []
        uses = [vertex for vertex in traced if isinstance(vertex, Site) and vertex.owner.kind != "variable"]
        text = b"\n".join(map(graph.source, uses))
        for vertex in traced:
            if isinstance(vertex, Written) and vertex in secrets.sources(self._config):
                return True
            if isinstance(vertex, FileRead) and vertex.path in secrets.met.whole_files:
                return True
            if isinstance(vertex, RootVariable):
                # Where a value is secret only under some keys, an expression on the way must name one.
                for key in secrets.met.variables.get(vertex.name, ()):
                    if key in (None, vertex.key) or (vertex.key is None and key and key.encode() in text):
                        return True
        return False

    def _reaches(self, starts: Sequence[Vertex]) -> bool:
        def avoids(vertex: Vertex) -> bool:
            return vertex in self._clean or (_is_count(vertex) and vertex not in starts)

        visited = []
        for vertex, _ in self._graph.trace(starts, through=self._behind, avoids=avoids):
            if self._is_hidden(vertex):
                return True
            visited.append(vertex)
        self._clean.update(visited)
        return False

    def _behind(self, computed: Computed) -> Iterator[Vertex]:
        resource = computed.declaration
        yield from self._graph.all_sites(resource, computed.via)
        yield from self._graph.repeat_sites(resource, computed.via)
        if resource.kind in USES_PROVIDER:
            yield from self._graph.provider_sites(resource)
            yield from self._graph.import_sites(resource)

    def _whole(self, declared: Declared) -> list[Vertex]:
        if declared.kind in (*USES_PROVIDER, "provider", "import"):
            return [Computed(declared)]
        return [*self._graph.all_sites(declared), *self._graph.repeat_sites(declared)]

    def _is_hidden(self, vertex: Vertex) -> bool:
        met, cell = self._secrets.met, self._secrets.cell
        match vertex:
            case Written():
                return vertex in self._secrets.sources(self._config)
            case RootVariable(name):
                return name in met.variables or any(step.role == "inputs_from" for step in cell.steps)
            case FileRead():
                return self._was_changed or any(map(vertex.may_be, met.files)) or self._is_an_input(vertex)
            case Computed(declaration):
                return self._is_hidden_answer(declaration)
            case Listing():
                return self._was_changed or not met.files.isdisjoint(self._config.untracked or ())
            case Workspace():
                return bool(met.others & {"step", "environment"})
        return isinstance(vertex, Unseen)

    def _is_an_input(self, read: FileRead) -> bool:
        """Whether a call may read code, a variable file or a state, whose secrets are noted elsewhere."""
        others = (
            path for path in self._config.tree if is_code(path) or is_variable_file(path) or is_state(path)
        )
        return any(
            map(read.may_be, [*others, *(joined(self._config.root, p) for p in self._step.inputs.files)])
        )

    def _is_hidden_answer(self, resource: Declared) -> bool:
        """Whether a provider's answer may hold something hidden that its arguments do not."""
        met, secrets = self._secrets.met, self._secrets
        if resource.type in secrets.made_by_apply or self._may_come_from_a_state:
            return True
        is_plain = is_fileless(resource.type.partition("_")[0]) and resource.type != REMOTE_STATE
        if is_plain and not any(b.kind == "provisioner" for _, top in resource.blocks for b in top.blocks):
            return False
        return bool(met.files or met.others or self._was_changed or "external" in self._config.words)

    def _may_be_replaced(self, resource: Declared, written: list[Site]) -> bool:
        """Whether a plan may have another value than the written one: it is ignored, or it may be null."""
        if any(name in ("ignore_changes", "lifecycle") for name, _, _ in self._graph.arguments(resource)):
            return True
        for vertex, _ in self._graph.trace(written, parts_only=True):
            if isinstance(vertex, Site) and re.search(rb"\bnull\b|\boptional\(", self._graph.source(vertex)):
                return True
            if isinstance(vertex, Computed | FileRead) or (
                isinstance(vertex, RootVariable) and self._is_given_null
            ):
                return True
        return False

    @cached_property
    def _is_given_null(self) -> bool:
        files = {path: entry for path, entry in self._config.tree.items() if is_variable_file(path)}
        return "null" in given_text(self._step) + text_in(files)

    @cached_property
    def _may_come_from_a_state(self) -> bool:
        """Whether a resource may hold what a given state, an import, or a step on other code put there."""
        steps = self._secrets.cell.steps
        applied = [step for step in steps if changes_state(step) and step is not self._step]
        is_other = any(
            step.target is not self._step.target or step.inputs != self._step.inputs for step in applied
        )
        return is_other or bool(self._secrets.met.others & {"state", "step"})

    @cached_property
    def _was_changed(self) -> bool:
        """Whether a step may have left something hidden in a file or in a cloud."""
        cell = self._secrets.cell
        configs = [target.config for target in cell.targets]
        writes = any("provisioner" in c.words or not all(map(is_fileless, c.providers)) for c in configs)
        return writes and any(map(changes_state, cell.steps))


def says_nothing(value: Any) -> bool:
    """Whether a value is unknown or hidden already."""
    return value is UNKNOWN or isinstance(value, Hidden)


def _is_count(vertex: Vertex) -> bool:
    """Whether it is a resource's `count`. A plan shows how many instances there are anyway."""
    if not (isinstance(vertex, Site) and vertex.owner.kind == "resource"):
        return False
    count = vertex.owner.arguments.get("count")
    return count is not None and (count.file, count.value.start) == (vertex.file, vertex.span[0])
