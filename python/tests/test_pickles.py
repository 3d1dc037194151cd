"""Chains come back whole from a pickle, and so does all that the last release pickled."""

import copy
import pickle
from fractions import Fraction
from pathlib import Path

import firstpass as fp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

# Boards and answers as the Python classes of commit 6fcd095 pickled them, and what each showed.
RELEASED = Path(__file__).parent / "data" / "release-0.1.0.pickle"


def reopened(chain):
    return pickle.loads(pickle.dumps(chain))


def test_the_pickles_of_the_last_release_open_whole(tmp_path):
    stored = pickle.loads(RELEASED.read_bytes())
    old = stored["objects"]
    for name, answer in old.items():
        assert repr(answer) == repr(reopened(answer)) == stored["shown"][name]
        if hasattr(answer, "to_pandas"):
            assert len(answer.to_pandas(bounds=True)) > 0
    assert fp.solve(old["board"], exact=True).expected_turns == Fraction(23, 8)
    solution = old["solve"]
    assert solution.expected_turns.exact == solution.expected_turns.mod == 4
    assert solution.within.probability.exact == Fraction(7, 16)
    assert solution.reward == 12
    assert solution.plan is None
    assert solution.rewards == solution.within.rewards == {}
    assert old["states"].within is old["steady"].optimum is old["policy"].decisions.value is None
    assert solution.endings["gone"] and not solution.never_probability
    assert list(old["states"].reward.exact) == [12, 0]
    assert old["matrix"].rows.lower[0, 0] <= 4 <= old["matrix"].rows.upper[0, 0]
    assert old["steady"].shares.exact[0] == Fraction(2, 3)
    assert old["trace"].exact[2, 0] == Fraction(9, 16)
    assert list(old["policy"].decisions.choice) == ["taxi"]
    assert old["sweep"].variants[1].expected_turns == 1.5
    old["report"].save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == old["report"].html


def test_a_chain_is_pickled_as_it_was_made():
    P = sparse.csr_array([[0.75, 0.25], [0, 1]])
    cost = sparse.csr_array([[1.0, 5], [0, 0]])
    chain = fp.Chain(P, [("a", 1), None], rewards={"cost": cost})
    P.data[:2] = 0.5
    cost.data[:] = 0
    for twin in (reopened(chain), copy.deepcopy(chain)):
        assert twin.states == [("a", 1), None]
        solution = fp.solve(twin, start=("a", 1), reward="cost", exact=True)
        assert solution.expected_turns == 4
        assert solution.reward == 8


@pytest.mark.parametrize(
    ("model", "keywords"),
    [
        (np.array([[-0.25, 0.25], [0, 0]]), {"rates": True}),
        ([[Fraction(3, 4)]], {"rest": "gone"}),
        (pd.DataFrame({"from": ["a", "a"], "to": ["a", "b"], "p": [0.75, 0.25]}), {}),
        ([list("aaaab")], {"layout": "paths"}),
        (nx.MultiDiGraph([(0, 0), (0, 0), (0, 0), (0, 1)]), {}),
        (fp.Board("goal = 4\ndie = [1]"), {}),
    ],
)
def test_every_kind_of_chain_is_pickled_and_shown(model, keywords):
    chain = fp.Chain(model, **keywords)
    twin = reopened(chain)
    assert fp.solve(twin, exact=True).expected_turns == 4
    assert fp.solve(twin).read_as == fp.solve(chain).read_as
    assert repr(twin) == repr(chain)
    assert repr(chain).startswith("<Chain of ")


def test_an_explored_chain_needs_its_function_no_more():
    fare = Fraction(1, 3)

    def step(at):
        bus = fp.Move({"away": 1, "home": 1}, turns=2, rewards={"fare": fare})
        taxi = fp.Move({"home": 1.0, "lost": 0}, rewards={"fare": 3})
        return fp.End("home") if at == "home" else fp.Choose({"taxi": taxi, "bus": bus})

    chain = fp.explore("away", step)
    fare = 100
    twin = reopened(reopened(chain))
    assert twin.states == chain.states
    solution = fp.solve(twin, minimize="fare", exact=True)
    assert solution.optimum == Fraction(2, 3)
    assert solution.expected_turns == 4


def test_a_chain_takes_its_files_along(tmp_path):
    made = fp.Chain([[0.75, 0.25], [0, 1]], ["here", "gone"], rewards={"cost": [3, 0]})
    fp.export(made, tmp_path / "walk.tra")
    chain = fp.Chain(tmp_path / "walk.tra")
    stored = pickle.dumps(chain)
    for path in tmp_path.iterdir():
        path.unlink()
    assert fp.solve(reopened(pickle.loads(stored)), reward="cost", exact=True).reward == 12
    with pytest.raises(fp.InputError, match="no longer"):
        pickle.dumps(chain)
