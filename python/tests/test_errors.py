"""An error has its parts as attributes, and words them with keywords."""

import pickle

import firstpass as fp
import numpy as np
import pandas as pd
import pytest

COIN = [[0.5, 0.5], [0, 1]]


def error_of(question, *arguments, **keywords):
    with pytest.raises(fp.Error) as raised:
        question(*arguments, **keywords)
    return raised.value


def test_an_error_has_its_place_and_its_advice(tmp_path):
    path = tmp_path / "--rates line 9.csv"
    path.write_text("from,to,probability\n--from,--from,9\n--from,b,1\n")
    error = pickle.loads(pickle.dumps(error_of(fp.solve, path)))
    assert error.file == str(path)
    assert error.line == 2
    assert error.fault == 'the row of state "--from" sums to 10, not 1'
    assert "normalize=True" in error.advice[0]
    assert str(error).startswith(f"{path}, line 2: {error.fault}; {error.advice[0]}")


def test_an_error_names_its_keyword():
    assert error_of(fp.solve, COIN, start=7).option == "start"
    assert error_of(fp.solve, COIN, targets=[]).option == "targets"
    limit = error_of(fp.states, fp.Board("goal = 10000000"), max_memory=10**6)
    assert isinstance(limit, fp.LimitError)
    assert "--" not in str(limit)


def test_each_offer_can_be_passed_on():
    edges = pd.DataFrame({"child": list("aab"), "parent": list("abb"), "n": [3, 1, 1]})
    forward, backward = error_of(fp.steady, edges).offers
    assert forward.keywords == {"columns": ["child", "parent", "n"], "normalize": True}
    assert fp.solve(edges, start="a", exact=True, **forward.keywords).expected_turns == 4
    assert fp.solve(edges, start="b", exact=True, **backward.keywords).expected_turns == 2


@pytest.mark.parametrize(
    "keywords",
    [
        {"within": True},
        {"within": [1]},
        {"exact": "False"},
        {"exact": np.array([True, False])},
        {"tolerance": 2},
        {"threads": 0},
        {"seed": 0.5},
        {"method": 3},
        {"max_memory": "lots"},
    ],
)
def test_a_keyword_of_the_wrong_kind_is_refused(keywords):
    assert [error_of(fp.solve, COIN, **keywords).option] == list(keywords)


def test_the_error_of_a_variant_has_keywords():
    with pytest.warns(fp.InputWarning, match="1 of 2 variants failed"):
        sweep = fp.sweep(fp.Board("goal = 2"), {"die": ["d6", "1000d100"]}, max_memory="1M")
    assert "max_memory=" in sweep.variants[1].error


def test_a_warning_about_a_frame_names_no_line():
    edges = pd.DataFrame({"from": ["line 7"] * 2, "to": ["line 7", "b"], "p": [0.33, 0.66]})
    with pytest.warns(fp.InputWarning, match='^the row of state "line 7" sums to 0.99, and was'):
        fp.solve(edges)
