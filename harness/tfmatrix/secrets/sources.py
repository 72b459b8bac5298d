"""Where a configuration's secrets come from: back from each mark or name to variables, literals and files."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from tfmatrix.hcl.file_kinds import is_config
from tfmatrix.hcl.graph import (
    ANY_TEXT,
    Declared,
    FileRead,
    Graph,
    RootVariable,
    Site,
    Source,
    Unseen,
    Vertex,
    Written,
    graph_of,
)
from tfmatrix.hcl.modules import USES_PROVIDER
from tfmatrix.hcl.syntax import unquoted
from tfmatrix.model.configuration import Configuration
from tfmatrix.secrets.names import (
    SECRET_TEXT,
    is_secret_document,
    is_secret_name,
    is_secret_type,
    secret_names_in,
)

MarkedArguments = Mapping[str, frozenset[str]]  # by a resource's type, the names that its provider marks

_MARKS = ("sensitive", "ephemeral")
_TEXTS = ("string", "heredoc")
_READS_WHOLE = ("file", "filebase64")
_NO_VALUES = ("key", "word", "bool")
_SETTINGS = {"module": ("source", "version"), "provider": ("alias", "version"), "variable": ("type",)}


def secret_sources(
    config: Configuration, marked: MarkedArguments, *, named_arguments: bool
) -> frozenset[Source]:
    """All that the configuration's secrets are made of.

    With `named_arguments`, a resource's argument counts by its name even where its provider does not mark it.
    """
    own = tuple((kind, names) for kind, names in marked.items() if kind in config.words)
    has_sign = config.words.intersection((*_MARKS, "local_sensitive_file")) or any(
        map(is_secret_name, config.words)
    )
    looks_secret = (
        SECRET_TEXT.search(e.data.decode("latin-1")) for p, e in config.tree.items() if is_config(p)
    )
    if not (own or has_sign or any(looks_secret)):
        return frozenset()
    return _secret_sources(graph_of(config), own, named_arguments)


def made_of(graph: Graph, starts: Iterable[Vertex]) -> frozenset[Source]:
    """The sources whose values become part of these expressions."""
    found = {vertex for vertex, _ in graph.trace(starts, parts_only=True) if not isinstance(vertex, Site)}
    if Unseen() in found:  # any variable may hide behind broken syntax
        found |= {RootVariable(declared.name) for declared in graph.of_kind("variable")}
    return frozenset(found)


def marked_outputs(graph: Graph) -> list[str]:
    return [output.name for output in graph.in_root("output") if _is_marked(output)]


def marked_by_call(graph: Graph, site: Site) -> Iterator[Site]:
    """The argument of each `sensitive()` in an expression."""
    if b"sensitive" in graph.source(site):
        yield from (site.part(span) for span in graph.expression(site).marked)


@lru_cache(maxsize=64)
def _secret_sources(
    graph: Graph, marked: tuple[tuple[str, frozenset[str]], ...], named_arguments: bool
) -> frozenset[Source]:
    starts: list[Vertex] = []
    by_type = dict(marked)
    for declared in graph.declarations.values():
        starts += _marked_as_a_whole(graph, declared)
        is_resource = declared.kind in USES_PROVIDER
        if is_resource and is_secret_type(declared.type):
            starts += graph.import_sites(declared)
        for name, _, site in graph.arguments(declared):
            starts += marked_by_call(graph, site)
            if is_resource and name in by_type.get(declared.type, ()):
                starts.append(site)
            else:
                is_named = is_secret_name(name) and (named_arguments or not is_resource)
                starts += _named_sources(graph, site, is_named=is_named)
    return made_of(graph, starts)


def _marked_as_a_whole(graph: Graph, declared: Declared) -> Iterator[Vertex]:
    if declared.kind == "variable":
        if _is_marked(declared) or (is_secret_name(declared.name) and _takes_text(declared)):
            yield from graph.variable(declared.folder, declared.name)
    elif declared.kind == "output":
        # A plan hides a marked output of the root by itself.
        if declared.folder != graph.root and _is_marked(declared):
            yield from graph.sites(declared, ["value"])
    elif (declared.kind, declared.type) == ("data", "local_sensitive_file"):
        yield from map(graph.file_read, graph.sites(declared, ["filename"]))


def _named_sources(graph: Graph, site: Site, *, is_named: bool) -> Iterator[Written | FileRead]:
    """The texts and files that stand under a secret's name, and the texts that look like a secret."""
    source = graph.source(site)
    text = source.decode(errors="replace")
    if not (is_named or secret_names_in(text) or SECRET_TEXT.search(text)):
        return
    expression = graph.expression(site)

    def is_under_a_name(start: int) -> bool:
        """Whether a place has a secret's name, or lies in a map that has one.

        The objects in a list, such as a container's `secrets`, go by their own names.
        """
        around = sorted((span, name) for name, span in expression.entries if span[0] <= start < span[1])
        holders = [(0, is_named), *((span[0], is_secret_name(name)) for span, name in around)]
        return holders[-1][1] or any(is_secret and source.startswith(b"{", at) for at, is_secret in holders)

    for leaf in expression.leaves:
        written = source[leaf.start : leaf.end].decode(errors="replace")
        is_text = leaf.kind in _TEXTS and written != '""'
        is_document = leaf.kind != "key" and is_secret_document(unquoted(written))
        if (is_text and is_under_a_name(leaf.start)) or is_document or SECRET_TEXT.search(written):
            yield Written(site.file, leaf.moved(site.span[0]))
    for call in expression.file_calls:
        if call.is_part and call.function in _READS_WHOLE and is_under_a_name(call.path[0]):
            read = graph.file_read(site.part(call.path))
            # A path from a variable could be any. It is hardly one that the code reads by name.
            known = {other.path for other in graph.file_reads} if read.path == ANY_TEXT else ()
            yield replace(read, but=frozenset(known))


def _is_marked(declared: Declared) -> bool:
    return any(
        declared.arguments[mark].value.text != "false" for mark in _MARKS if mark in declared.arguments
    )


def _takes_text(variable: Declared) -> bool:
    """Whether a variable may hold text: `create_password = true` is no password."""
    written = (
        variable.arguments[name].value.text for name in ("type", "default") if name in variable.arguments
    )
    return not any(text in ("bool", "true", "false") for text in written)


def written_in(graph: Graph, files: Collection[str]) -> Iterator[Written]:
    """The values that some files of code hold, without the literals that say what is to be loaded."""
    for declared in graph.declarations.values():
        settings = _SETTINGS.get(declared.kind, ())
        for name, _, site in graph.arguments(declared):
            if site.file in files and name not in settings and declared.kind != "terraform":
                leaves = (leaf for leaf in graph.expression(site).leaves if leaf.kind not in _NO_VALUES)
                yield from (Written(site.file, leaf.moved(site.span[0])) for leaf in leaves)
