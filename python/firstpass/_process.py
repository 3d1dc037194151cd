"""Decision processes from arrays. Both forms become a row of chances for each state and action."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Rows, compressed, is_pandas, shape_of, unrounded
from ._keywords import Resources, checked, is_single, listed
from ._labels import Labels
from ._messages import InputError
from ._models import Chain, MatrixLike, read, state_labels
from ._rewards import Reward, reward_of
from ._sources import Actions, ProcessSource


class Process(Chain):
    """A Markov decision process that is converted and checked once, for any number of questions.

    `P[a][s, t]` is the chance that action `a` leads from state `s` to `t`, dense or sparse. `names`
    names the states, and `actions` the actions. Each of the `rewards` is `R[s, a]`, `R[a][s, t]`,
    or a vector or a dict by state.

    With `states`, row `k` of `P` is for the state at position `states[k]` and the action
    `actions[k]`, in any order. A reward is then `r[k]`, `r[k, t]`, or a dict by state.

    A row of zeros is no action, and neither is one whose reward is `-inf`. `normalize` divides each
    row by its sum.

    >>> Process([[[1, 0], [0, 1]], [[0, 1], [0, 0]]], names=["here", "gone"])
    <Process of 2 states and 3 actions: 'here', 'gone'>
    """

    def __init__(
        self,
        P: MatrixLike | Sequence[MatrixLike],
        rewards: Mapping[str, Any] | None = None,
        names: Iterable[Hashable] | None = None,
        actions: Iterable[Hashable] | None = None,
        *,
        states: ArrayLike | None = None,
        normalize: bool = False,
        **resources: Unpack[Resources],
    ) -> None:
        keywords = checked("Process", resources, Resources, normalize=normalize)
        if rewards is not None and not isinstance(rewards, Mapping):
            raise InputError('takes a dict, such as {"pay": R}', option="rewards")
        if states is None:
            pairs = _Pairs.of_stack(P, names, actions)
        else:
            pairs = _Pairs.of_rows(P, names, states, actions)
        self._loaded = read(pairs.source(rewards or {}, keywords).kept(), pairs.labels)

    def _size(self) -> str:
        source = self._loaded.source
        assert isinstance(source, ProcessSource)
        firsts = source.actions.firsts
        return f"{len(firsts) - 1} states and {firsts[-1]} actions"


@dataclass(frozen=True)
class _Pairs:
    """Row `k` is for the state at position `states[k]`, and the action `actions[kinds[k]]`."""

    rows: Rows
    states: NDArray[np.int64]
    kinds: NDArray[np.int64]
    actions: Sequence[Hashable]
    labels: Labels
    #: Whether it was given as a matrix for each action.
    is_stack: bool

    @classmethod
    def of_stack(cls, P: Any, names: Any, actions: Any) -> "_Pairs":
        shape = _shape(P, "P")
        if len(shape) != 3 or shape[1] != shape[2] or 0 in shape:
            fault = f"P has the shape {shape}, not (actions, states, states)"
            if hasattr(P, "columns"):
                fault += "; a table with a column of actions is a model as it stands"
            elif len(shape) == 2:
                fault += "; for a row for each state and action, give states= and actions="
            elif len(shape) == 3 and shape[0] == shape[2] != shape[1]:
                fault += "; if it is P[s, a, t], give P.swapaxes(0, 1)"
            raise InputError(fault)
        count, size, _ = shape
        labels = state_labels(names, size)
        actions = range(count) if actions is None else listed(actions)
        if len(actions) != count:
            raise InputError(f"has {len(actions)} names for {count} actions", option="actions")
        kinds, states = np.divmod(np.arange(count * size), size)
        return cls(_stacked(P, labels, "P"), states, kinds, actions, labels, is_stack=True)

    @classmethod
    def of_rows(cls, P: Any, names: Any, states: Any, actions: Any) -> "_Pairs":
        shape = _shape(P, "P")
        if len(shape) != 2 or 0 in shape:
            raise InputError(f"needs P as (rows, states), not of shape {shape}", option="states")
        if actions is None:
            raise InputError("needs actions=, with the action of each row", option="states")
        count, size = shape
        labels = state_labels(names, size)
        _require_labels(P, [None, labels.states], "P")
        states = np.asarray(states)
        kinds, actions = _numbered(actions)
        for option, own in (("states", states), ("actions", kinds)):
            if own.shape != (count,):
                raise InputError(f"has the shape {own.shape}, and P {count} rows", option=option)
        if states.dtype.kind not in "iu" or not 0 <= states.min() <= states.max() < size:
            raise InputError(f"takes positions, as integers from 0 to {size - 1}", option="states")
        rows = compressed(P, "P")
        return cls(rows, states.astype(np.int64), kinds, actions, labels, is_stack=False)

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.labels.states or ())

    def source(self, rewards: Mapping[str, Any], keywords: dict[str, Any]) -> ProcessSource:
        names = [str(action) for action in self.actions]
        if len(set(names)) < len(names):
            raise InputError(f"two actions have the name {Counter(names).most_common(1)[0][0]!r}")
        of_states: list[Reward] = []
        of_actions: list[tuple[str, Rows, bool]] = []
        for name, amounts in rewards.items():
            if self._is_by_state(amounts, f"the reward {name!r}"):
                of_states.append(reward_of(name, amounts, self.labels, by_name=False))
            else:
                of_actions.append((str(name), *self._earned(amounts, f"the reward {name!r}")))

        order = self._feasible(self._order(), [rows for _, rows, _ in of_actions])
        actions = Actions(
            firsts=np.searchsorted(self.states[order], np.arange(self.size + 1)).astype(np.uintp),
            kinds=self.kinds[order].astype(np.uint32),
            names=names,
            rewards=[(name, rows.taken(order), is_matrix) for name, rows, is_matrix in of_actions],
        )
        rows = self.rows.taken(order)
        return ProcessSource(rows, self.labels.names, actions, keywords=keywords, rewards=of_states)

    def _is_by_state(self, amounts: Any, what: str) -> bool:
        if isinstance(amounts, Mapping) and not hasattr(amounts, "tocsr"):
            return True
        is_by_state = _shape(amounts, what) == (self.size,)
        if self.is_stack:
            return is_by_state or (is_pandas(amounts) and amounts.ndim == 1)
        if is_by_state and is_pandas(amounts) and list(amounts.index) != list(range(self.size)):
            raise InputError(f"{what} may be by state or by row; give a dict or an array")
        return False

    def _earned(self, amounts: Any, what: str) -> tuple[Rows, bool]:
        """A row of `amounts` for each pair, and whether its columns are the next states."""
        shape = _shape(amounts, what)
        count, size, kinds = len(self.states), self.size, len(self.actions)
        if self.is_stack and shape == (kinds, size, size):
            return self._possible(_stacked(amounts, self.labels, what)), True
        if not self.is_stack and shape == (count, size):
            _require_labels(amounts, [None, self.labels.states], what)
            return self._possible(compressed(amounts, what)), True
        if self.is_stack and shape == (size, kinds):
            _require_labels(amounts, [self.labels.states, self.actions], what)
        elif self.is_stack:
            forms = f"R[s, a] is {(size, kinds)}, R[a][s, t] is {(kinds, size, size)}"
            raise InputError(f"{what} has the shape {shape}; {forms}, and R[s] is {(size,)}")
        elif shape != (count,):
            forms = f"r[k] is {(count,)} and r[k, t] is {(count, size)}"
            raise InputError(f"{what} has the shape {shape}; {forms}; by state, give a dict")
        if np.ma.is_masked(amounts):
            raise InputError(f"{what} has masked entries; fill them in")
        values = amounts.toarray() if hasattr(amounts, "toarray") else unrounded(amounts)
        return Rows.of(np.arange(count + 1), np.zeros(count), values.T.ravel(), what), False

    def _possible(self, amounts: Rows) -> Rows:
        """The `amounts` of those transitions that have a chance."""
        own, known = (rows.owners() * self.size + rows.columns for rows in (amounts, self.rows))
        return amounts.where(np.isin(own, known[~self.rows.marks(0)]))

    def _order(self) -> NDArray[np.intp]:
        """The rows by state, and then by action."""
        keys = self.states * len(self.actions) + self.kinds
        order = np.argsort(keys, kind="stable")
        for row in order[1:][np.diff(keys[order]) == 0][:1]:
            action = self.actions[self.kinds[row]]
            raise InputError(f"state {self._state(row)!r} has two rows for the action {action!r}")
        return order

    def _feasible(self, order: NDArray[np.intp], rewards: list[Rows]) -> NDArray[np.intp]:
        """Those rows of the `order` that are actions."""
        has_chance = np.diff(self.rows.where(~self.rows.marks(0)).starts) > 0
        is_action = has_chance.copy()
        for amounts in rewards:
            is_action[amounts.owners()[amounts.marks(-np.inf)]] = False
        has_action = np.zeros(self.size, bool)
        has_action[self.states[is_action]] = True
        # As an ending, such a state would be worth 0.
        for row in np.flatnonzero(has_chance & ~has_action[self.states])[:1]:
            raise InputError(f"every action of state {self._state(row)!r} has the reward -inf")
        return order[is_action[order]]

    def _state(self, row: int) -> Hashable:
        return (self.labels.states or ())[int(self.states[row])]


def _shape(data: Any, what: str) -> tuple[int, ...]:
    """The shape of an array, or of a list of matrices of which some are sparse."""
    is_list = isinstance(data, list | tuple) or (isinstance(data, np.ndarray) and data.ndim == 1)
    if not (is_list and len(data) and len(shape_of(data[0], what)) == 2):
        return shape_of(data, what)
    shapes = {shape_of(matrix, what) for matrix in data}
    if len(shapes) > 1:
        raise InputError(f"the matrices of {what} differ in shape: {sorted(shapes)}")
    return (len(data), *shapes.pop())


def _stacked(matrices: Any, labels: Labels, what: str) -> Rows:
    """The rows of one matrix after another."""
    for matrix in matrices:
        _require_labels(matrix, [labels.states, labels.states], what)
    parts = [compressed(matrix, what) for matrix in matrices]
    lengths = np.concatenate([[0], *(np.diff(part.starts).astype(np.intp) for part in parts)])
    columns = np.concatenate([part.columns for part in parts])
    kind = object if any(isinstance(part.values, list) for part in parts) else np.float64
    values = np.concatenate([np.asarray(part.values, kind) for part in parts])
    return Rows.of(lengths.cumsum(), columns, values, what)


def _numbered(actions: Any) -> tuple[NDArray[np.int64], Sequence[Hashable]]:
    """The position of each of the `actions` among the different ones, and those."""
    if not is_single(actions) and hasattr(actions, "dtype"):
        array = np.asarray(actions)
        if array.dtype.kind in "iu" and 0 <= array.min(initial=0) <= array.max(initial=0) < 2**16:
            return array.astype(np.int64), range(int(array.max(initial=0)) + 1)
    positions: dict[Hashable, int] = {}
    kinds = [positions.setdefault(action, len(positions)) for action in listed(actions)]
    return np.array(kinds, np.int64), list(positions)


def _require_labels(data: Any, sides: list[Sequence[Hashable] | None], what: str) -> None:
    """Refuses a DataFrame whose labels say otherwise than its positions."""
    for own, side in zip(data.axes, sides, strict=True) if is_pandas(data) else ():
        if side is not None and list(own) not in (list(side), list(range(len(side)))):
            raise InputError(
                f"the labels of {what} are not names= and actions=, in their order;"
                " to go by position, give an array"
            )
