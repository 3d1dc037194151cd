"""Labels are followed or refused, and never passed by."""

import copy

import firstpass as fp
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

# The turns from a, b and c are 6, 4 and 0.
P = np.array([[0.5, 0.5, 0], [0, 0.75, 0.25], [0, 0, 1]])
NAMES = list("abc")
FRAME = pd.DataFrame(P, NAMES, NAMES)
PAIRS = {"names": NAMES, "states": [0, 1, 2], "actions": ["go"] * 3}
SWAPPED = pl.from_pandas(FRAME[list("bac")])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: fp.Process(SWAPPED, **PAIRS), "labels of P"),
        (lambda: fp.Process([SWAPPED.to_arrow()], names=NAMES), "labels of P"),
        (
            lambda: fp.Process(pd.DataFrame(P), {"r": pd.Series([1, 2, 3], [2, 1, 0])}, **PAIRS),
            "labels",
        ),
        (lambda: fp.solve_many([SWAPPED], names=NAMES), "give arrays"),
        (lambda: fp.solve([FRAME.loc[name][::-1] for name in NAMES]), "list of Series"),
        (lambda: fp.Chain(P, rewards={"r": pd.DataFrame([1, 2, 0])}), "a vector or a matrix"),
        (lambda: fp.Chain(P, {"b": 1, "a": 0, "c": 2}), "takes a list"),
        (lambda: fp.Chain(P, set(NAMES)), "takes a list"),
        (lambda: fp.solve(FRAME, targets=FRAME[["c"]] > 0), "one column"),
        (lambda: fp.solve(P[:2, :2], rest=False), "sums to"),
    ],
)
def test_what_would_go_by_position_is_refused(call, words):
    with pytest.raises(fp.InputError, match=words):
        call()


@pytest.mark.parametrize("start", [{0, 1}, {0: 0, 1: 0}.keys(), [True, True, False]])
def test_a_set_or_a_mask_starts_evenly(start):
    assert fp.solve(P, start=start, exact=True).expected_turns == 5


def test_positions_from_numpy_are_targets():
    assert fp.solve(P, targets=np.where([0, 1, 1]), exact=True).expected_turns == 2


def test_arrow_keeps_the_order_of_a_range():
    table = pa.Table.from_pandas(pd.DataFrame(P).iloc[::-1])
    assert fp.solve(table, start=0, exact=True).expected_turns == 6


def test_a_frame_has_a_reward_in_each_column():
    chain = fp.Chain(FRAME, rewards=pd.DataFrame({"r": [10, 1]}, ["b", "a"]))
    assert fp.solve(chain, reward=["r"], only=["rewards"], exact=True).rewards["r"] == 42


def test_a_copy_keeps_its_bounds():
    turns = copy.deepcopy(fp.states(P)).expected_turns
    assert (turns.lower <= [6, 4, 0]).all() and (copy.copy(turns).upper >= [6, 4, 0]).all()


def test_a_quantity_serves_as_a_number():
    turns = fp.solve(P, start=1, exact=True).expected_turns
    assert [int(turns), turns // 3, turns % 3, 2**turns, np.sqrt(turns)] == [4, 1, 1, 16, 2]
    assert isinstance(round(turns), int)
