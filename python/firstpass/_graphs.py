"""Graphs of networkx, which is recognized by what its objects can do, and never imported."""

from numbers import Number
from typing import Any

from ._arrays import Rows, coarse_epsilon, unrounded
from ._keywords import Keywords
from ._messages import InputError


def is_graph(data: object) -> bool:
    return hasattr(data, "adjacency") and hasattr(data, "is_multigraph")


def graph_rows(graph: Any, keywords: Keywords) -> tuple[Rows, Keywords]:
    """The matrix of a graph in the order of its nodes, and the keywords that read it.

    An undirected edge leads both ways, and parallel edges add up. The weights of a directed graph
    are chances, unless the keywords say otherwise.
    """
    attribute = keywords.get("weight", "weight")
    is_weighted = _is_weighted(graph, attribute, is_given="weight" in keywords)
    position = {node: at for at, node in enumerate(graph)}
    starts = [0]
    columns = []
    weights = []
    for node in graph:
        for neighbour, link in graph.adj[node].items():
            for edge in link.values() if graph.is_multigraph() else [link]:
                columns.append(position[neighbour])
                weights.append(edge.get(attribute, 1) if is_weighted else 1)
        starts.append(len(columns))

    if "rest" in keywords:
        keywords = {**keywords, **coarse_epsilon(weights)}
    elif "rates" not in keywords and not (is_weighted and graph.is_directed()):
        keywords = {**keywords, "weights": True}
    values = unrounded(weights)
    if values.ndim != 1:
        raise InputError(f"the {attribute!r} of an edge must be one number")
    return Rows.of(starts, columns, values, "the graph"), keywords


def _is_weighted(graph: Any, attribute: Any, is_given: bool) -> bool:
    """Whether any edge has the `attribute`. If none has, no other may be meant."""
    if attribute is None:
        return False
    edges = [edge for *_, edge in graph.edges(data=True)]
    if any(attribute in edge for edge in edges):
        return True
    if is_given:
        raise InputError(f"is {attribute!r}, which no edge has", option="weight")
    for edge in edges:
        for name, value in edge.items():
            if isinstance(value, Number):
                raise InputError(
                    f"the edges have no 'weight', but {name!r} may be one;"
                    f" give weight={name!r}, or weight=None to count each edge once"
                )
    return False
