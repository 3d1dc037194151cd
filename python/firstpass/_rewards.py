"""Rewards that are given apart from their chain."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ._arrays import Rows, compressed, is_frame, is_pandas, shape_of
from ._labels import Labels
from ._messages import InputError


@dataclass(frozen=True)
class Reward:
    name: str
    #: What each transition earns if it `is_matrix`, or else one row of what each state earns.
    rows: Rows
    is_matrix: bool
    #: The name of the state at each position, unless the positions are those of the chain.
    states: list[str] | None

    def copy(self) -> "Reward":
        return replace(self, rows=self.rows.copy())


def named_rewards(rewards: Any) -> dict[str, Any]:
    """The keyword `rewards` as a dict. A DataFrame has a reward in each column."""
    if rewards is not None and not (is_labelled(rewards) and getattr(rewards, "ndim", 2) == 2):
        raise InputError('takes a dict, such as {"pay": R}', option="rewards")
    return {} if rewards is None else dict(rewards.items())


def reward_of(name: Hashable, amounts: Any, labels: Labels, by_name: bool) -> Reward:
    """The reward of a chain with these `labels`. Its states may have to be found `by_name`."""
    what = f"the reward {name!r}"
    if is_frame(amounts) and not is_pandas(amounts):
        raise InputError(f"{what} has no labels on its rows; give an array, or a frame of pandas")
    if is_frame(amounts) and amounts.size > 1 and [0] in map(list, amounts.axes):
        raise InputError(f"{what} may be a vector or a matrix; give a Series, or the whole matrix")
    if is_labelled(amounts):
        if labels.states is None:
            labels = Labels.of(list(dict.fromkeys(one for axis in _axes(amounts) for one in axis)))
        amounts = _in_order(amounts, labels.states or (), what)
    elif labels.states is None:
        raise InputError(
            f"{what} must be a dict, a Series or a DataFrame, since these states have no order"
        )
    size = len(labels.states or ())
    shape = shape_of(amounts, what)
    if shape not in ((size,), (size, size)):
        raise InputError(f"{what} has the shape {shape}, not {(size,)} or {(size, size)}")
    states = labels.names if by_name else None
    return Reward(str(name), compressed(amounts, what), len(shape) == 2, states)


def is_labelled(amounts: object) -> bool:
    return hasattr(amounts, "items") and not hasattr(amounts, "tocsr")


def _axes(amounts: Any) -> list[Any]:
    return amounts.axes if is_pandas(amounts) else [list(amounts)]


def _in_order(amounts: Any, states: Sequence[Hashable], what: str) -> Any:
    """A dict, Series or DataFrame as an array in the order of `states`, with 0 for those it lacks."""
    known = set(states)
    for axis in _axes(amounts):
        for label in axis:
            if label not in known:
                raise InputError(f"{what} has {label!r}, which is no state")
        if len(set(axis)) < len(axis):
            raise InputError(f"{what} has a state twice")
    if getattr(amounts, "ndim", 1) == 2:
        return amounts.reindex(index=states, columns=states, fill_value=0).to_numpy()
    by_state = dict(amounts.items())
    return [by_state.get(state, 0) for state in states]
