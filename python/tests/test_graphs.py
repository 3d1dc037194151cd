"""A graph of networkx is a chain over its nodes."""

from fractions import Fraction

import firstpass as fp
import networkx as nx
import pytest


def test_an_undirected_graph_is_walked_both_ways():
    # The share of a node is in proportion to its weighted degree.
    club = nx.karate_club_graph()
    for keywords, weight in [({}, "weight"), ({"weight": None}, None)]:
        steady = fp.steady(club, exact=True, **keywords)
        for node, share in zip(steady.states, steady.shares.exact, strict=True):
            assert share == Fraction(club.degree(node, weight), 2 * int(club.size(weight)))
    corridor = nx.grid_2d_graph(1, 6)
    assert fp.solve(corridor, start=(0, 0), targets=(0, 5), exact=True).expected_turns == 25


def test_the_weights_of_a_directed_graph_are_chances_unless_declared():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("a", "a", 0.75), ("a", "b", 0.25)])
    assert fp.solve(graph, exact=True).expected_turns == 4
    graph.add_weighted_edges_from([("a", "a", 9), ("a", "b", 1)])
    with pytest.raises(fp.InputError, match="normalize=True"):
        fp.solve(graph)
    assert fp.solve(graph, normalize=True, exact=True).expected_turns == 10
    rates = nx.DiGraph([("up", "down", {"weight": Fraction(1, 3)})])
    assert fp.solve(rates, rates=True, exact=True).expected_turns == 3


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_parallel_edges_add_up_and_a_loop_counts_once(kind):
    graph = kind([(0, 0), (0, 0), (0, 0), (0, 1)])
    assert fp.solve(graph, targets=1, exact=True).expected_turns == 4
    graph.add_edge(0, 1, weight=2)
    assert fp.solve(graph, targets=1, normalize=True, exact=True).expected_turns == 2


def test_another_attribute_must_be_named():
    graph = nx.DiGraph([(0, 0, {"p": 0.75}), (0, 1, {"p": 0.25})])
    with pytest.raises(fp.InputError, match="weight='p'"):
        fp.solve(graph)
    with pytest.raises(fp.InputError, match="no edge has"):
        fp.solve(graph, weight="q")
    chain = fp.Chain(graph, weight="p", rewards={"rent": {0: 3}})
    assert fp.solve(chain, reward="rent", exact=True).reward == 12
