"""Decision processes from arrays, against closed forms and plain value iteration."""

import pickle
from fractions import Fraction

import firstpass as fp
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

# A machine is kept or renewed. Kept, it wears with chance 1/2; only a worn one can be renewed.
P = np.array([[[0.5, 0.5], [0, 1]], [[0, 0], [1, 0]]])
R = np.array([[4.0, 0], [1, 0.25]])
NAMES = {"names": ["new", "worn"], "actions": ["keep", "renew"]}


def machine():
    return fp.Process(P, rewards={"pay": R}, **NAMES)


def random_process(seed, states=6, actions=3):
    """P[a][s, t], R[a][s, t] and its mean R[s, a], which is -inf where there is no action."""
    random = np.random.default_rng(seed)
    shape = (actions, states, states)
    chances = random.random(shape) * (random.random(shape) < 0.4)
    chances[0, :, 0] += 0.1
    sums = chances.sum(2, keepdims=True)
    chances /= np.where(sums > 0, sums, 1)
    earned = random.normal(size=shape)
    return chances, earned, np.where(sums[..., 0] > 0, (chances * earned).sum(2), -np.inf).T


def iterated(chances, means, turns, factor=1.0):
    """The value of each action of each state, with so many turns left."""
    values = np.zeros(len(means))
    for _ in range(turns):
        by_action = means + factor * (chances @ values).T
        values = by_action.max(1)
    return by_action


def forms(chances, earned, means):
    count, size, _ = chances.shape
    yield fp.Process(chances, rewards={"pay": means})
    yield fp.Process(chances.tolist(), rewards={"pay": earned})
    yield fp.Process(
        [sparse.csr_array(one) for one in chances],
        rewards={"pay": [sparse.coo_array(one) for one in earned]},
    )
    order = np.random.default_rng(0).permutation(count * size)
    action, state = np.divmod(order, size)
    rows = chances[action, state]
    yield fp.Process(
        sparse.csr_matrix(rows), states=state, actions=action, rewards={"pay": means[state, action]}
    )
    yield fp.Process(
        rows, states=list(state), actions=list(action), rewards={"pay": earned[action, state]}
    )


@pytest.mark.parametrize("seed", range(5))
def test_every_form_agrees_with_value_iteration(seed):
    chances, earned, means = random_process(seed)
    discounted = iterated(chances, means, 400, 0.8)
    for process in forms(chances, earned, means):
        table = fp.states(process, maximize="pay", discount=0.25)
        assert np.allclose(table.optimum, discounted.max(1))
        decisions = fp.policy(process, maximize="pay", discount=0.25, all=True).decisions
        assert list(decisions.choice.astype(int)) == list(discounted.argmax(1)[decisions.state])
        assert np.allclose(decisions.value, discounted.max(1)[decisions.state])
        timed = fp.solve(process, start=2, maximize="pay", within=4).optimum
        assert timed.value == pytest.approx(iterated(chances, means, 4)[2].max())


@pytest.mark.parametrize("aim", ["maximize", "minimize"])
@pytest.mark.parametrize("seed", range(4))
def test_many_actions_that_share_their_rows(seed, aim):
    # Action a leads on as state a does, and some are barred. The last state is absorbing, and pays.
    random, size = np.random.default_rng(seed), 30
    rows = random.random((size, size)) * (random.random((size, size)) < 0.2) + np.eye(size)
    chances = np.repeat((rows / rows.sum(1, keepdims=True))[:, None], size, 1)
    chances[:, -1] = np.arange(size) == size - 1
    pay = random.integers(-3, 9, (size, size)).astype(float)
    pay[:, 1:][random.random((size, size - 1)) < 0.1 * seed] = -np.inf
    sign = 1 if aim == "maximize" else -1
    signed = np.where(np.isinf(pay), -np.inf, sign * pay)
    values = np.zeros(size)
    for _ in range(400):
        by_action = signed + 0.8 * (chances @ values).T
        values = by_action.max(1)

    process, asked = fp.Process(chances, rewards={"pay": pay}), {aim: "pay", "discount": "1/4"}
    assert np.asarray(fp.states(process, **asked).optimum) == pytest.approx(sign * values)
    decisions = fp.policy(process, all=True, **asked).decisions
    states, ranked = decisions.state.astype(int), np.sort(by_action)
    assert by_action[states, decisions.choice.astype(int)] == pytest.approx(values[states])
    assert np.asarray(decisions.margin) == pytest.approx((values - ranked[:, -2])[states], abs=1e-9)


def test_the_long_run():
    shares = fp.steady(machine(), maximize="pay", exact=True, check=True)
    assert shares.optimum == Fraction(11, 4)
    assert shares.objective == {"maximize": "pay"}
    assert shares.check.agrees
    assert "optimum: 2.75" in repr(shares)
    assert fp.steady(machine(), minimize="pay").optimum.value == pytest.approx(1)
    assert list(fp.policy(machine(), maximize="pay", long_run=True).decisions.choice) == ["renew"]
    renewing = fp.trace(machine(), 2, maximize="pay", long_run=True)
    assert list(renewing.chances[2]) == [0.75, 0.25]
    hasty = fp.trace(machine(), 2, maximize="pay", discount=100)
    assert list(hasty.chances[2]) == [0.25, 0.75]


def test_a_deadline_changes_the_play():
    frame = fp.policy(machine(), maximize="pay", within=2, all=True).to_pandas()
    assert list(frame) == ["choice", "margin", "value", "turns_left"]
    assert list(frame.choice) == ["renew", "keep"]
    assert list(frame.turns_left) == [2, 1]
    assert np.allclose(frame.value, [4.25, 1])
    table = fp.states(machine(), maximize="pay", reward="pay", within=2)
    assert np.allclose(table.optimum, [6.5, 4.25])
    assert np.allclose(table.within.reward, [6.5, 4.25])
    trials = fp.compare(machine(), maximize="pay", discount=1, seconds=0.2).methods
    assert trials[0].optimum.value == pytest.approx(6.5)


def test_each_state_within_a_deadline():
    chain = fp.Chain([[0.5, 0.5], [0, 1]], ["here", "gone"], rewards={"cost": [4, 0]})
    table = fp.states(chain, within=2, reward="cost", discount=1, exact=True)
    assert list(table.within.probability.exact) == [Fraction(3, 4), 1]
    assert list(table.reward.exact) == [Fraction(16, 3), 0]
    frame = table.to_pandas()
    assert list(frame.loc["here", ["within", "within_ends_at_gone", "within_reward"]]) == [
        0.75,
        0.75,
        5,
    ]


def test_several_rewards():
    chain = fp.Chain([[0.5, 0.5], [0, 1]], rewards={"cost": [4, 0], "qaly": [1, 0]})
    solution = fp.solve(chain, reward=["cost", "qaly"], within=2, exact=True)
    assert solution.rewards == {"cost": 8, "qaly": 2}
    assert solution.within.rewards == {"cost": 6, "qaly": Fraction(3, 2)}
    assert fp.solve(chain, reward=["qaly"], exact=True).rewards == {"qaly": 2}
    with pytest.raises(fp.InputError, match="one name"):
        fp.states(chain, reward=["cost", "qaly"])
    with pytest.raises(fp.InputError, match="discount"):
        fp.solve(chain, discount=0.1)


@pytest.mark.parametrize("pension", [[[0, 0], [1, 3]], [0, 3], {1: 3}, pd.Series({1: 3})])
def test_an_absorbing_state_goes_on_earning(pension):
    process = fp.Process([[[1, 0], [0, 1]], [[0, 1], [0, 1]]], rewards={"pay": pension})
    assert fp.solve(process, maximize="pay", discount=1, exact=True).optimum == 3
    assert fp.solve(process, maximize="pay", discount=1, targets=[1]).optimum == 0
    assert fp.solve(process, minimize="turns", exact=True).optimum == 1


def test_an_ending_before_other_states_leaves_their_rewards_in_place():
    chances = [[[1, 0], [1, 0]], [[1, 0], [Fraction(1, 3), Fraction(2, 3)]]]
    process = fp.Process(chances, rewards={"pay": [[0, 0], [2, 1]]})
    assert fp.solve(process, start=1, maximize="pay", exact=True).optimum == 3


def test_what_is_no_action_is_not_read():
    chances, pay = P.copy(), R.copy()
    pay[0, 1] = np.nan
    stored_zeros = sparse.csr_array(([0.0, 1], [0, 0], [0, 1, 2]), (2, 2))
    processes = [fp.Process([P[0], stored_zeros], rewards={"pay": pay})]
    chances[1, 0], pay[0, 1] = np.nan, -np.inf
    processes.append(fp.Process(chances, rewards={"pay": pay}))
    processes.append(fp.Process(chances.astype(object), rewards={"pay": pay.astype(object)}))
    for process in processes:
        assert repr(process) == "<Process of 2 states and 3 actions>"
        assert fp.steady(process, maximize="pay", exact=True).optimum == Fraction(11, 4)


def test_without_a_decision_it_is_a_chain():
    process = fp.Process([[0.5, 0.5]], states=[0], actions=["go"], rewards={"pay": [3]})
    assert fp.solve(process, reward="pay", exact=True).reward == 6
    assert fp.solve(fp.Process(np.zeros((1, 2, 2)))).expected_turns == 0


def test_it_is_pickled_shown_and_exported(tmp_path):
    chances, pay = sparse.csr_array(P[[0, 0, 1], [0, 1, 1]]), np.array([4, 1, 0.25])
    process = fp.Process(
        chances, {"pay": pay}, ["new", "worn"], ["keep", "keep", "renew"], states=[0, 1, 1]
    )
    chances.data[:] = pay[:] = 0
    twin = pickle.loads(pickle.dumps(process))
    assert repr(twin) == "<Process of 2 states and 3 actions: 'new', 'worn'>"
    fp.export(twin, tmp_path / "machine.drn")
    for model in (twin, tmp_path / "machine.drn", fp.Chain(twin, rewards={"up": [1, 0]})):
        assert fp.steady(model, maximize="pay", exact=True).optimum == Fraction(11, 4)


@pytest.mark.parametrize("aim", [{"maximize": "pay"}, {"minimize": "turns"}, {"maximize": "worn"}])
@pytest.mark.parametrize(
    "name", ["solve", "dist", "states", "steady", "policy", "matrix", "classes"]
)
def test_every_question_takes_it(name, aim):
    chances = [[[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]], [[0.75, 0, 0.25], [0, 0, 1], [0, 0, 0]]]
    process = fp.Process(chances, {"pay": [[4, 1], [1, 3], [0, 0]]}, ["new", "worn", "sold"])
    question = getattr(fp, name)
    if name == "steady" and aim == {"maximize": "worn"}:
        with pytest.raises(fp.InputError, match="share of time"):
            question(process, **aim)
        aim = {**aim, "targets": ["worn", "sold"]}
    assert repr(question(process, **aim)) == repr(question(process, start="new", **aim))
    assert fp.report(process, **aim).solution.optimum == fp.solve(process, **aim).optimum


def test_several_rewards_are_for_its_play():
    process = fp.Process(P, {"pay": R, "up": [1, 0]})
    solution = fp.solve(process, maximize="pay", discount=1, reward=["up", "pay"], exact=True)
    assert solution.rewards == {"up": Fraction(8, 5), "pay": Fraction(13, 2)}


def test_an_export_keeps_what_an_ending_earns(tmp_path):
    process = fp.Process([[[1, 0], [0, 1]], [[0, 1], [0, 1]]], {"pay": [[0, 0], [1, 3]]}, **NAMES)
    for path in (tmp_path / "pension.drn", tmp_path / "pension.tra"):
        fp.export(process, path)
        assert fp.solve(path, maximize="pay", discount=1, exact=True).optimum == 3


@pytest.mark.parametrize("frame_of", [pd.DataFrame, pl.DataFrame])
def test_a_frame_with_actions_is_a_process(frame_of):
    frame = frame_of(
        {
            "state": ["new", "new", "worn", "worn"],
            "action": ["keep", "keep", "keep", "renew"],
            "next state": ["new", "worn", "worn", "new"],
            "probability": [0.5, 0.5, 1, 1],
            "pay": [4.0, 4.0, 1.0, 0.25],
            "up": [1, 1, 0, 0],
        }
    )
    assert fp.steady(frame, maximize="pay", exact=True).optimum == Fraction(11, 4)
    assert list(fp.policy(frame, maximize="pay", long_run=True).decisions.choice) == ["renew"]
    kept = pickle.loads(pickle.dumps(fp.Chain(frame, reward=["up", "pay"])))
    for model in (frame, kept):
        solution = fp.solve(model, maximize="pay", discount=1, reward=["pay", "up"], exact=True)
        assert solution.rewards == {"up": Fraction(8, 5), "pay": Fraction(13, 2)}


def test_rounding_and_counts():
    with pytest.warns(fp.InputWarning, match='state 0, action "0", sums to 0.99'):
        fp.Process([[0.33, 0.33, 0.33]], states=[0], actions=[0])
    with pytest.warns(fp.InputWarning, match="round-off"):
        process = fp.Process([[-1e-17, 1]], states=[0], actions=[0])
    assert fp.solve(process, exact=True).expected_turns == 1
    process = fp.Process(P * 6, rewards={"pay": R}, normalize=True)
    assert fp.steady(process, maximize="pay", exact=True).optimum == Fraction(11, 4)


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


WORN = 'state "worn", action "renew"'
PAIRS = {"P": np.eye(2)[[0, 1, 0]], "states": [0, 1, 1], "actions": [0, 0, 1]}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"P": changed(P, (1, 1, 0), 0.7)}, f"{WORN}, sums to 0.7"),
        ({"P": changed(P, (1, 1, 1), np.nan)}, f"{WORN}.*NaN"),
        ({"P": changed(P, (1, 1), [1.5, -0.5])}, f"{WORN}.*negative"),
        ({"rewards": {"pay": changed(R, (1, 1), np.nan)}}, f'"pay" of {WORN}.*NaN'),
        ({"rewards": {"pay": changed(R, (1, 1), np.inf)}}, f'"pay" of {WORN}.*inf'),
        ({"rewards": {"pay": changed(R, 1, -np.inf)}}, "every action of state 'worn'"),
        ({"rewards": {"pay": np.ones((2, 3))}}, r"R\[s, a\] is \(2, 2\)"),
        ({"rewards": {"pay": pd.DataFrame(R, ["worn", "new"])}}, "labels"),
        ({"rewards": {"turns": R}}, "no name for a reward"),
        ({"rewards": R}, "takes a dict"),
        ({"P": changed(P, (1, 1, 0), -1e-17), "normalize": True}, f"{WORN}, sums to 0"),
        ({"P": P[0]}, "give states="),
        ({"P": np.ones((3, 2, 3))}, "swapaxes"),
        ({"P": [sparse.eye(2), sparse.eye(3)]}, "differ in shape"),
        ({"P": []}, "shape"),
        ({"actions": ["keep"]}, "1 names for 2 actions"),
        ({"actions": [1, "1"]}, "two actions"),
        (PAIRS | {"actions": [0, 1, 1]}, "state 'worn' has two rows for the action 1"),
        (PAIRS | {"actions": None}, "needs actions="),
        (PAIRS | {"states": [0, 1]}, "3 rows"),
        (PAIRS | {"states": [0, 1, 2]}, "from 0 to 1"),
        (PAIRS | {"states": [0, 1, -1]}, "from 0 to 1"),
        (PAIRS | {"rewards": {"pay": [1, 2]}}, "by state, give a dict"),
    ],
)
def test_a_fault_is_named(keywords, message):
    with pytest.raises(fp.InputError, match=message):
        fp.Process(**{"P": P, **NAMES, **keywords})
