"""The typed columns of pandas, polars and Arrow mean the same, and what their types say."""

from datetime import date, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

import firstpass as fp
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest


def nullable(columns):
    return pd.DataFrame(columns).convert_dtypes()


def arrow_backed(columns):
    return pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)


FRAMES = [pd.DataFrame, nullable, arrow_backed, pl.DataFrame, pl.LazyFrame, pa.table]
each_frame = pytest.mark.parametrize("frame", [*FRAMES, pa.record_batch])


def turns(model, **keywords):
    return fp.solve(model, exact=True, **keywords).expected_turns.exact


@each_frame
def test_an_edge_list_is_no_matrix_though_it_is_square(frame):
    edges = frame({"from": [0, 0, 1], "to": [0, 1, 2], "count": [3, 1, 5]})
    assert turns(edges, normalize=True) == 5


@each_frame
def test_a_matrix_is_matched_by_name(frame):
    matrix = frame({"state": ['"b",\n2', "a"], "a": [0.0, 0.9], '"b",\n2': [1.0, 0.1]})
    assert turns(matrix, start="a") == 10
    assert turns(frame({"a": [0.9, 0], "b": [0.1, 1]}), start="a") == 10


@each_frame
@pytest.mark.parametrize(
    "time",
    [
        lambda day: day,
        lambda day: date(2024, 2, 28) + timedelta(day),
        lambda day: datetime(2024, 1, 1) + timedelta(hours=12 * day),
        lambda day: datetime(2024, 1, 1) + timedelta(milliseconds=250 * day),
        lambda day: (
            datetime(2024, 3, 30 + day % 2, tzinfo=ZoneInfo("Europe/Berlin"))
            + timedelta(day - day % 2)
        ),
        lambda day: timedelta(hours=7 * day - 7),
    ],
)
def test_a_log_goes_by_its_times(frame, time):
    log = frame({"id": [1, 1, 1], "time": [time(day) for day in (2, 0, 1)], "state": list("baa")})
    assert turns(log, layout="log") == 2


@each_frame
def test_a_missing_state_is_a_gap(frame):
    log = frame({"id": [1] * 5, "state": [7, None, 7, 7, 8]})
    assert turns(log, columns=["id", None, "state"], start=7) == 2


@pytest.mark.parametrize("frame", [arrow_backed, pl.DataFrame, pa.table])
def test_large_numbers_stay_apart_beside_a_missing_one(frame):
    large = 2**60
    log = frame({"id": [1] * 4, "state": [None, large, large + 1, large + 2]})
    assert turns(log, columns=["id", None, "state"], start=large) == 2


def ordered_logs(waves):
    # In order of time the walk is a, a, a, b.
    times = [waves[at] for at in (3, 1, 0, 2)]
    columns = {"id": [1] * 4, "wave": times, "state": list("baaa")}
    log = pd.DataFrame(columns | {"wave": pd.Categorical(times, waves, ordered=True)})
    yield log
    yield log.set_index("wave")
    yield pa.table(log)
    yield pa.table(log).to_pandas(types_mapper=pd.ArrowDtype)
    if isinstance(waves[0], str):
        yield pl.DataFrame(columns, schema_overrides={"wave": pl.Enum(waves)})


@pytest.mark.parametrize(
    "waves",
    [["pre", "mid", "post", "late"], [11, 12, 1, 2], [4, 3, 2, 1], ["t3", "t2", "t1", "t0"]],
)
def test_an_ordered_categorical_goes_by_its_order(waves):
    for log in ordered_logs(waves):
        assert turns(log, layout="log", columns=["id", "wave", "state"]) == 3
        with pytest.raises(fp.InputError, match="no lengths of time"):
            turns(log, layout="log", columns=["id", "wave", "state"], rates=True)
        with pytest.raises(fp.InputError):
            turns(log, layout="log")


def test_categories_that_rise_keep_their_lengths():
    for log in ordered_logs([0, 1, 2, 10]):
        assert turns(log, layout="log", columns=["id", "wave", "state"], rates=True) == 10
    grades = pd.Categorical(["2", "2", "1"], ["2", "1"], ordered=True)
    log = pd.DataFrame({"time": [0, 1, 2], "grade": grades})
    assert turns(log, layout="log", columns=["time", "grade"], start="2") == 2


@each_frame
def test_a_duration_counts_days_as_a_reward_or_a_weight(frame):
    spans = [timedelta(hours=36), timedelta(hours=8)]
    edges = frame({"here": ["a", "a"], "there": ["a", "b"], "p": [0.5, 0.5], "span": spans})
    solution = fp.solve(edges, columns=["here", "there", "p"], reward="span", exact=True)
    assert solution.reward == Fraction(11, 6)
    assert turns(edges, columns=["here", "there", "span"], normalize=True) == Fraction(11, 2)
    with pytest.raises(fp.InputError, match="no rate"):
        turns(edges, columns=["here", "there", "span"], rates=True)


def test_named_axes_leave_the_name_of_an_index():
    edges = pd.DataFrame({"here": ["a", "a"], "there": ["a", "b"], "p": [0.75, 0.25]})
    edges = edges.set_index("here").rename_axis(columns="field")
    assert turns(edges, columns=["here", "there", "p"]) == 4
    assert turns(edges.rename_axis("from").rename(columns={"there": "to"})) == 4
    by_column = pd.DataFrame([[0.5, 0], [0.25, 0.5]], list("ab"), list("ab"))
    by_column = by_column.rename_axis(index="to", columns="from")
    with pytest.raises(fp.InputError, match="transpose=True"):
        turns(by_column, rest="gone")
    assert turns(by_column, rest="gone", transpose=True, start="a") == 3


@pytest.mark.parametrize("names", [None, ["from", "to"], ["state", "state"]])
def test_a_multiindex_holds_edges(names):
    pairs = pd.MultiIndex.from_tuples([("a", "a"), ("a", "b")], names=names)
    assert turns(pd.Series([0.75, 0.25], pairs)) == 4
    assert turns(pd.Series([3, 1], pairs), normalize=True) == 4
    edges = pd.DataFrame({"probability": [0.75, 0.25], "cost": [1, 5]}, pairs)
    assert fp.solve(edges, reward="cost", exact=True).reward == 8
    assert turns(pairs[[0, 0, 0, 1]]) == 4


def test_false_and_true_are_labels():
    matrix = pd.DataFrame([[0.5, 0.5], [0.25, 0.75]], [True, False], [False, True])
    seen = pd.Series([False] * 4 + [True] * 2 + [False])
    pairs = pd.DataFrame({"from": seen[:-1].to_numpy(), "to": seen[1:].to_numpy()})
    matrix.loc[False] = [0.75, 0.25]
    counts = pd.crosstab(pairs["from"], pairs["to"])
    for model, keywords in [
        (matrix, {}),
        (fp.Chain([[0.75, 0.25], [0.5, 0.5]], [False, True]), {}),
        (counts, {"normalize": True}),
        (pairs, {}),
        (pl.DataFrame(pairs), {}),
        ([seen.to_numpy()], {"layout": "paths"}),
    ]:
        for targets in (True, [True]):
            assert turns(model, start=False, targets=targets, **keywords) == 4
        assert turns(model, start={True: 1}, targets=np.False_, **keywords) == 2
        with pytest.raises(fp.InputError, match="targets="):
            turns(model, targets=[False, True], **keywords)


@pytest.mark.parametrize(
    "walks",
    [
        np.ma.masked_equal([[1, 1, 2], [1, 2, -1], [1, -1, 2]], -1),
        list(np.ma.masked_equal([[1, 1, 2], [1, 2, -1], [1, -1, 2]], -1)),
        [[1, 1, 2], [1, 2, np.ma.masked], [1, pd.NA, 2], [pd.NaT, 1], None],
        np.array([[1, 1, 2], [1, 2, np.nan]]),
        pl.Series([[1, 1, 2], [1, 2, None], [1, None, 2]]),
        pa.array([[1, 1, 2], [1, 2, None], [1, None, 2]]),
        pd.DataFrame({"path": [[1, 1, 2], np.array([1, 2]), [1, None, 2]]}),
        pl.DataFrame({"path": [[1, 1, 2], [1, 2, None], [1, None, 2]]}),
        pd.Series(["1 > 1 > 2", "1 > 2"], name="path"),
        np.ma.masked_equal([1, 1, 2, -1, 1, 2], -1),
    ],
)
def test_a_missing_entry_of_a_walk_is_no_state(walks):
    assert turns(walks, layout="paths", start=1) == Fraction(3, 2)
    assert len(fp.states(walks, layout="paths").states) == 2


def test_a_fitted_chain_takes_rewards_by_name(tmp_path):
    log = pd.DataFrame({"id": 1, "time": range(6), "state": list("aaabbc")})
    log.to_csv(tmp_path / "log.csv", index=False)
    # A walk spends 3 turns in a and 2 in b, and goes from a to b once.
    rewards = {
        "rent": {"b": 10, "a": 1},
        "series": pd.Series({"b": 0.5}),
        "moves": pd.DataFrame({"b": {"a": 7}}),
    }
    for chain in [
        fp.Chain(log, layout="log", rewards=rewards),
        fp.Chain(log, layout="log", rates=True, rewards=rewards),
        fp.Chain(fp.Chain(log, layout="log"), rewards=rewards),
        fp.Chain(tmp_path / "log.csv", layout="log", rewards=rewards),
        fp.Chain([log.state], layout="paths", rewards=rewards),
    ]:
        for name, total in {"rent": 23, "series": 1, "moves": 7}.items():
            assert fp.solve(chain, reward=name, exact=True).reward == total
        with pytest.raises(fp.InputError, match="already"):
            fp.Chain(chain, rewards={"rent": {"a": 1}})
    for amounts, said in [([1, 10, 0], "no order"), ({"z": 1}, '"z", which is no state')]:
        with pytest.raises(fp.InputError, match=said):
            fp.Chain(log, layout="log", rewards={"rent": amounts})


def test_totals_are_no_states_beside_rewards():
    counts = pd.crosstab(pd.Series(list("aaaab")), pd.Series(list("aaabb")), margins=True)
    counts = counts.rename_axis(index=None, columns=None)
    chain = fp.Chain(counts, normalize=True, rewards={"rent": {"a": 2}})
    assert fp.solve(chain, reward="rent", exact=True).reward == 8
    in_order = fp.Chain(counts.iloc[[1, 0], :2], normalize=True, rewards={"rent": [0, 2]})
    assert fp.solve(in_order, start=[0, 1], reward="rent", exact=True).reward == 8


@each_frame
def test_an_error_gives_its_row(frame):
    edges = {"from": ["a", "a", "b"], "to": ["a", "b", "b"], "p": [0.5, 0.5, -1]}
    with pytest.raises(fp.InputError, match=r"^the DataFrame, row 2: ") as raised:
        fp.solve(frame(edges | {"note": ["two\nlines", "", ""]}))
    assert raised.value.row == 2


def test_walks_may_be_counted_in_an_index():
    counts = pd.Series(["a > a > b"] * 3 + ["a > b"]).value_counts()
    assert turns(counts, layout="paths") == Fraction(7, 4)
    assert turns(counts.to_frame(), layout="paths") == Fraction(7, 4)
