"""Every way of giving a model gives the closed form, or a message that names the cause."""

from fractions import Fraction

import firstpass as fp
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

# The fair gambler's ruin on 0..4: from k it lasts k (4 - k) turns and wins with chance k / 4.
RUIN = np.array(
    [
        [1, 0, 0, 0, 0],
        [0.5, 0, 0.5, 0, 0],
        [0, 0.5, 0, 0.5, 0],
        [0, 0, 0.5, 0, 0.5],
        [0, 0, 0, 0, 1],
    ]
)
NAMES = ["broke", "one", "two", "three", "rich"]
FRAME = pd.DataFrame(RUIN, NAMES, NAMES)


def unsorted_with_repeats():
    columns = [0, 2, 0, 0, 3, 1, 4, 2, 4]
    return sparse.csr_array(
        ([1, 0.5, 0.25, 0.25, 0.5, 0.5, 0.5, 0.5, 1], columns, [0, 1, 4, 6, 8, 9])
    )


@pytest.mark.parametrize(
    "P",
    [
        RUIN,
        RUIN.tolist(),
        np.asfortranarray(RUIN, np.float32),
        RUIN.astype(">f8"),
        RUIN.astype(np.longdouble),
        np.kron(RUIN, np.ones((2, 2)))[::2, ::2],
        [[Fraction(chance) for chance in row] for row in RUIN],
        pd.DataFrame(RUIN),
        unsorted_with_repeats(),
        sparse.csr_matrix(RUIN),
        *(
            sparse.coo_array(RUIN).asformat(form)
            for form in ["coo", "csr", "csc", "bsr", "dia", "dok", "lil"]
        ),
    ],
)
def test_matrices(P):
    solution = fp.solve(P, start=1, exact=True)
    assert solution.expected_turns.exact == 3
    assert solution.endings[4].exact == solution.endings["4"].exact == Fraction(1, 4)
    assert fp.states(P).expected_turns == pytest.approx([0, 3, 4, 3, 0])


def edges():
    pairs = FRAME.stack().rename_axis(["from", "to"])
    return pairs[pairs > 0]


def crosstab():
    pairs = edges().reset_index()
    return pd.crosstab(pairs["from"], pairs["to"], margins=True)


@pytest.mark.filterwarnings("ignore::firstpass.InputWarning")
@pytest.mark.parametrize(
    ("frame", "keywords"),
    [
        (FRAME.iloc[::-1, [2, 0, 4, 1, 3]], {}),
        (FRAME.iloc[1:4], {}),
        (FRAME.replace(0, np.nan), {}),
        (FRAME.astype("Float64"), {}),
        (FRAME.T, {"transpose": True}),
        (edges(), {}),
        (edges().reset_index(name="probability").sample(frac=1, random_state=1), {}),
        (crosstab(), {"normalize": True}),
    ],
)
def test_frames_are_matched_by_name(frame, keywords):
    solution = fp.solve(frame, start="one", exact=True, **keywords)
    assert (solution.expected_turns.exact, solution.endings["rich"].exact) == (3, Fraction(1, 4))


def test_a_log_is_counted_in_order_of_time():
    days = pd.to_datetime(["2024-01-03", "2024-01-01", "2024-01-02", "2024-01-01", "2024-01-02"])
    log = pd.DataFrame({"who": [7, 7, 7, 8, 8], "day": days, "plan": list("baaab")})
    chain = fp.Chain(log, layout="log", columns=["who", "day", "plan"])
    assert fp.solve(chain, exact=True).expected_turns.exact == Fraction(3, 2)
    untimed = fp.solve(log[1:], columns=["who", None, "plan"], exact=True)
    assert untimed.expected_turns.exact == 2


def test_an_uneven_log_needs_a_step_or_rates():
    start, hours = pd.Timestamp("2024-03-30", tz="Europe/Berlin"), [0, 99, 100, 198, 200]
    elapsed = pd.to_timedelta(hours, "h")
    for times in (start + elapsed, elapsed):
        log = pd.DataFrame({"time": times, "state": ["up", "down", "up", "down", "up"]})
        with pytest.raises(fp.InputError, match=r'\n  rates=True  # .*\n  step="event"  # '):
            fp.steady(log, layout="log")
        for keywords in ({"rates": True}, {"step": pd.Timedelta(hours=1)}):
            assert fp.steady(log, layout="log", **keywords).shares[0] == pytest.approx(0.985)


def test_a_doubt_lists_keywords_that_can_be_pasted():
    edges = pd.DataFrame({"the child": list("ab"), "parent's": list("aa"), "n": [3, 1]})
    with pytest.raises(fp.InputError) as raised:
        fp.solve(edges)
    offer = str(raised.value).splitlines()[-1].partition("#")[0]
    assert fp.solve(edges, exact=True, **eval(f"dict({offer})")).expected_turns.exact == 4

    counts = pd.DataFrame([[9, 1], [6, 14]], list("AB"), list("AB"))
    by_column = counts.rename_axis(index="2023", columns="2024").T
    with pytest.raises(fp.InputError, match="transpose=True"):
        fp.steady(by_column, normalize=True)


def test_a_frame_may_hold_costs_lists_or_a_pivot():
    costs = pd.DataFrame({"a": [0.75, 0], "b": [0.25, 1], "cost": [1.125, 0]}, list("ab"))
    assert fp.solve(costs, reward="cost", exact=True).reward.exact == Fraction(9, 2)
    paths = pd.DataFrame({"path": [["a", "a", "b"], ["a", "b"]], "n": [3, 1]})
    assert fp.solve(paths, layout="paths", exact=True).expected_turns.exact == Fraction(7, 4)
    edges = pd.DataFrame({"from": list("aa"), "to": list("ab"), "n": [3, 1]})
    pivot = edges.pivot(index="from", columns="to")
    assert fp.solve(pivot, normalize=True, exact=True).expected_turns.exact == 4


def test_a_chain_takes_names_rewards_and_any_start():
    up = np.triu(np.ones((5, 5)))
    rewards = {"rent": [0, 1, 10, 100, 0], "wins": up, "named": pd.Series({"three": 2, "one": 0})}
    chain = fp.Chain(RUIN, NAMES, rewards=rewards)
    # From 2 the visits to 1, 2 and 3 are 1, 2 and 1, and half of all moves go up.
    for name, total in {"rent": 121, "wins": 2, "named": 2}.items():
        assert fp.solve(chain, start="two", reward=name, exact=True).reward.exact == total
    assert fp.solve(chain, start={"one": 3, "two": 1}, exact=True).expected_turns.exact == 3.25
    stopped = fp.solve(chain, start="one", targets=["broke", "three"], exact=True)
    assert stopped.endings["three"].exact == Fraction(1, 3)
    assert fp.report(chain, start="two").solution.expected_turns.value == pytest.approx(4)
    assert fp.states(chain).to_pandas().loc["two", "ends_at_rich"] == pytest.approx(0.5)


def test_states_are_found_by_equality_and_by_position():
    chain = fp.Chain(RUIN, [(0, "a"), 1.0, 2.0, 3.0, (4, "b")])
    assert fp.solve(chain, start=np.int8(2), exact=True).expected_turns.exact == 4
    assert fp.solve(chain, start=[0, 3, 1, 0, 0], exact=True).expected_turns.exact == 3.25
    outside = np.array([True, False, False, True, True])
    assert fp.solve(RUIN, start=1, targets=outside, exact=True).expected_turns.exact == 2


@pytest.mark.filterwarnings("ignore::firstpass.InputWarning")
@pytest.mark.parametrize("form", [list, pd.Series, pd.DataFrame])
def test_walks_may_be_lists_or_rows(form):
    # 1 is left for itself once and for 2 twice.
    solution = fp.solve(form([[1, 1, 2], [1, 2, None]]), layout="paths", exact=True)
    assert solution.expected_turns.exact == Fraction(3, 2)


def test_counts_are_not_rounded_or_wrapped():
    repeats = sparse.coo_array((np.uint8([200, 200, 100]), ([0, 0, 0], [0, 0, 1])), (2, 2))
    assert fp.solve(repeats, normalize=True, exact=True).expected_turns.exact == 5
    large = fp.solve([[2**60 + 1, 1.0], [0, 1]], normalize=True, exact=True)
    assert large.expected_turns.exact == 2**60 + 2


@pytest.mark.parametrize("least_stay", [0, 1])
def test_many_different_chances_keep_their_values(least_stay):
    # Each state is left with its own chance p, so it lasts 1 / p turns. A stored 0 is no transition.
    stay = np.append(np.maximum(np.arange(9000) % 1000, least_stay) / 1024, 1)
    columns = np.repeat(np.arange(9002), 2)[1:-2]
    P = sparse.csr_array((np.c_[stay, 1 - stay].ravel()[:-1], columns, np.r_[0:18001:2, 18001]))
    turns = fp.solve(P).expected_turns
    assert turns.lower <= sum(1 / Fraction(1 - chance) for chance in stay[:-1]) <= turns.upper
    for wrong, said in [(np.inf, "inf is not a finite"), (-0.5, "is negative")]:
        P.data[10_000] = wrong
        with pytest.raises(fp.InputError, match=rf"entry \(5000, 5000\): .*{said}"):
            fp.solve(P)


def test_a_chain_is_made_from_a_file(tmp_path):
    FRAME.to_csv(tmp_path / "ruin.csv")
    turns = fp.solve(fp.Chain(tmp_path / "ruin.csv"), start="two").expected_turns
    assert 3.9 < turns < 4.1
    assert 1 + turns / 2 == pytest.approx(3)


def test_a_generator_is_read_as_rates():
    chain = fp.Chain([[-1, 1], [3, -3]], rates=True)
    assert fp.steady(chain).shares == pytest.approx([0.75, 0.25])
    within = fp.solve(chain, targets=1, within=0.5).within.probability
    assert within.lower <= -np.expm1(-0.5) <= within.upper


def test_boards_take_settings():
    board = fp.Board('goal = 3\ndie = "coin"')
    assert fp.solve(board, set={"die": [1], "goal": 9, "jumps": {2: 7}}).expected_turns.value == 4


def test_a_varied_value_is_taken_whole():
    board = fp.Board('goal = 6\ndie = [1]\ncells.2 = "+1"')
    found = fp.sweep(board, {"cells.2": ["+2, again", "+2, skip 3", None]})
    assert [variant.expected_turns.value for variant in found.variants] == [3, 7, 6]
    found = fp.sweep(board, {"goal": "6..8"})
    assert [variant.expected_turns.value for variant in found.variants] == [5, 6, 7]


@pytest.mark.parametrize(
    ("model", "keywords", "said"),
    [
        (np.ones((2, 3)), {}, r"\(2, 3\), which is not square"),
        ([[1], [0, 1]], {}, "differ in length"),
        (None, {}, "not NoneType"),
        (np.zeros((0, 0)), {}, "no states"),
        (RUIN * 1j, {}, "complex128"),
        ([[np.nan, 1], [0, 1]], {}, r"entry \(0, 0\): NaN"),
        ([[None, 1], [0, 1]], {}, r"entry \(0, 0\)"),
        ([[9, 1], [0, 0]], {}, "use normalize=True"),
        ([[-1, 1], [0, 0]], {}, "use rates=True"),
        (RUIN, {"start": "--rates"}, 'start="--rates" matches no state'),
        (RUIN, {"targets": []}, "targets= is empty"),
        (RUIN, {"within": -1}, "within=-1"),
        (RUIN, {"method": "magic"}, "method=magic"),
        (RUIN, {"layout": "log"}, "layout= applies only"),
        (fp.Chain(RUIN), {"rates": True}, "already made"),
        ("goal = 5\n", {}, r"Board\(text\)"),
        ("missing.csv", {}, "missing.csv"),
        ("tests/data/chains/panel.csv", {}, 'layout="log"'),
        (pd.DataFrame({"from": ["a", "a"], "to": ["a", "b"], "p": [0.5, "x"]}), {}, "row 1"),
    ],
)
def test_bad_input_is_named(model, keywords, said):
    with pytest.raises(fp.InputError, match=said):
        fp.solve(model, **keywords)


def test_a_damaged_sparse_matrix_is_refused():
    P = sparse.csr_array(RUIN)
    P.indices[1] = 99
    with pytest.raises(fp.InputError, match="no valid sparse matrix"):
        fp.solve(P)


def test_limits_and_slips_have_their_own_classes():
    with pytest.raises(fp.LimitError, match="memory"):
        fp.states(fp.Board("goal = 10000000"), max_memory="1M")
    with pytest.raises(TypeError, match="'target'"):
        fp.solve(RUIN, target=4)
    with pytest.warns(fp.InputWarning, match="rescaled") as warned:
        fp.solve([[0.33, 0.66], [0, 1]])
    assert warned[0].filename == __file__


MASK = [True, False, False, True, True]


@pytest.mark.parametrize(
    "mask",
    [
        MASK,
        tuple(MASK),
        list(np.array(MASK)),
        np.array(MASK, object),
        pd.array(MASK),
        pd.Series(MASK)[::-1],
        pl.Series(MASK),
        pa.array(MASK),
        dict(enumerate(MASK)),
    ],
)
def test_true_and_false_make_a_mask(mask):
    assert fp.solve(RUIN, start=1, targets=mask, exact=True).expected_turns == 2


@pytest.mark.parametrize(
    "mask",
    [
        MASK[:3],
        [False] * 5,
        [1, 0, 0, 1, 1],
        np.array(MASK, float),
        [True, None, False, True, True],
        np.ma.array(MASK, mask=[0, 0, 0, 1, 0]),
        [True, 4],
    ],
)
def test_a_doubtful_mask_is_refused(mask):
    with pytest.raises(fp.InputError, match="targets="):
        fp.solve(RUIN, start=1, targets=mask)


def test_masked_entries_are_refused_in_a_matrix():
    hidden = np.ma.masked_equal(RUIN, 0.5)
    for P in (hidden, list(hidden)):
        with pytest.raises(fp.InputError, match="masked"):
            fp.solve(P)
    with pytest.raises(fp.InputError, match="start="):
        fp.solve(RUIN, start=np.ma.masked_equal([0, 1, 2, 0, 0], 2))


def edge_list(P):
    rows, columns = np.nonzero(P)
    return pl.DataFrame({"from": rows, "to": columns, "probability": P[rows, columns]})


@pytest.mark.filterwarnings("ignore::firstpass.InputWarning")
@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        list,
        sparse.csr_array,
        sparse.coo_array,
        pd.DataFrame,
        lambda P: pd.DataFrame(P).astype({3: float}),
        lambda P: pd.DataFrame(P).astype("Float32"),
        edge_list,
        nx.DiGraph,
    ],
)
def test_the_rounding_of_single_floats_is_no_rest(form):
    # Half of the walks are lost at once. The others stay for ever in rows that lack 3e-8 by rounding.
    P = np.float32([[0, 0.5, 0, 0], *3 * [[0, 0.7, 0.19999999, 0.1]]])
    model = form(P)
    if isinstance(model, nx.DiGraph):
        model.add_weighted_edges_from((*edge, P[edge]) for edge in list(model.edges))
    assert fp.solve(model, rest="lost").endings["lost"].value == pytest.approx(0.5)


def test_a_small_rest_of_doubles_is_real():
    P = [[0.5, 0.5 - 2**-25], [0.5, 0.5 - 2**-25]]
    assert fp.solve(P, rest="lost", exact=True).expected_turns == 2**25
