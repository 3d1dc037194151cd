from fractions import Fraction

import firstpass as fp
import pytest


def test_states_are_any_hashable_values():
    # HTH first comes after 10 tosses on average.
    def toss(last):
        return fp.End("seen") if last == (1, 0, 1) else {(*last[-2:], side): 0.5 for side in (0, 1)}

    chain = fp.explore((), toss)
    assert fp.solve(chain, exact=True).expected_turns.exact == 10
    assert fp.solve(chain, start=(1, 0), exact=True).expected_turns.exact == 6
    assert list(fp.states(chain).states) == list(chain.states)


def test_choices_and_rewards():
    taxi, bus = fp.Move({1: 1}, rewards={"fare": 3}), fp.Move({0: 1, 1: 1}, rewards={"fare": 1})
    chain = fp.explore(
        0, lambda at: fp.End("home") if at else fp.Choose({"taxi": taxi, "bus": bus})
    )
    assert fp.solve(chain, minimize="turns", exact=True).optimum.exact == 1
    assert fp.solve(chain, minimize="fare", exact=True).optimum.exact == 2
    assert list(fp.policy(chain, minimize="fare").decisions.choice) == ["bus"]


def test_pairs_add_up_where_a_dict_would_lose_them():
    def pairs(cell):
        return [(min(cell + face, 2), Fraction(1, 6)) for face in range(1, 7)]

    chain = fp.explore(0, lambda cell: fp.End("goal") if cell == 2 else pairs(cell))
    assert fp.solve(chain, exact=True).expected_turns.exact == Fraction(7, 6)
    with pytest.warns(fp.InputWarning, match="sum to 0.333"):
        fp.explore(0, lambda cell: fp.End("goal") if cell == 2 else dict(pairs(cell)))


@pytest.mark.parametrize("raised", [KeyError("mine"), StopIteration(), KeyboardInterrupt()])
def test_an_exception_comes_through_unchanged(raised):
    def step(state):
        if state == 3:
            raise raised
        return {state + 1: 1}

    with pytest.raises(type(raised)) as caught:
        fp.explore(0, step)
    assert caught.value is raised


@pytest.mark.parametrize(
    "outcome", [None, "b", {"b": -1}, {"b": float("nan")}, {"b": "x"}, [([], 1)], fp.Choose({})]
)
def test_a_bad_step_names_its_state(outcome):
    with pytest.raises(fp.InputError, match="state 'a'"):
        fp.explore("a", lambda state: outcome)


def test_an_endless_search_stops():
    with pytest.raises(fp.LimitError, match="max_states"):
        fp.explore(0, lambda count: {count + 1: 1}, max_states=1000)
