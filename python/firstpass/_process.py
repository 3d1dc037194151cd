"""Decision processes from arrays. Both forms become a row of chances for each state and action."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Rows, axes_of, compressed, is_frame, is_pandas, numbers, shape_of, unrounded
from ._keywords import Resources, checked, in_order, is_single, listed
from ._labels import Labels
from ._messages import InputError
from ._models import Chain, MatrixLike, read, state_labels
from ._native import different_rows
from ._rewards import Reward, named_rewards, reward_of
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
        rewards = named_rewards(rewards)
        if states is None:
            pairs = _Pairs.of_stack(P, names, actions)
        else:
            pairs = _Pairs.of_rows(P, names, states, actions)
            _require_one_index([P, states, actions, *rewards.values()], len(pairs.states))
        self._loaded = read(pairs.source(rewards, keywords).kept(), pairs.labels)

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
        actions = range(count) if actions is None else in_order(actions, "actions")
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
        return cls(rows, np.asarray(states, np.int64), kinds, actions, labels, is_stack=False)

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.labels.states or ())

    def source(self, rewards: Mapping[str, Any], keywords: dict[str, Any]) -> ProcessSource:
        names = [str(action) for action in self.actions]
        if len(set(names)) < len(names):
            raise InputError(f"two actions have the name {Counter(names).most_common(1)[0][0]!r}")
        of_states: list[Reward] = []
        of_actions: list[tuple[str, Rows | NDArray[Any]]] = []
        for name, amounts in rewards.items():
            if self._is_by_state(amounts, f"the reward {name!r}"):
                of_states.append(reward_of(name, amounts, self.labels, by_name=False))
            else:
                of_actions.append((str(name), self._earned(amounts, f"the reward {name!r}")))

        rows, row_of = _different(self.rows)
        has_chance = np.diff(rows.where(~rows.marks(0)).starts) > 0
        is_possible = np.ones(len(row_of), bool) if has_chance.all() else has_chance[row_of]
        is_action = self._feasible(is_possible, [amounts for _, amounts in of_actions])
        order = self._order(is_action)
        if order is not None:
            used, row_of = _renumbered(row_of[order], len(has_chance))
            rows = rows.taken(used)
        picked = slice(None) if order is None else order
        actions = Actions(
            row_of=row_of,
            firsts=np.searchsorted(self.states[picked], np.arange(self.size + 1)).astype(np.uint32),
            kinds=self.kinds[picked].astype(np.uint32),
            names=names,
            rewards=[
                (name, amounts if order is None else amounts.taken(order), True)
                if isinstance(amounts, Rows)
                else (name, _one_row(amounts[picked]), False)
                for name, amounts in of_actions
            ],
        )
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

    def _earned(self, amounts: Any, what: str) -> Rows | NDArray[Any]:
        """The amount of each pair, or a row of them by next state."""
        shape = _shape(amounts, what)
        count, size, kinds = len(self.states), self.size, len(self.actions)
        if self.is_stack and shape == (kinds, size, size):
            return self._possible(_stacked(amounts, self.labels, what))
        if not self.is_stack and shape == (count, size):
            _require_labels(amounts, [None, self.labels.states], what)
            return self._possible(compressed(amounts, what))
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
        return np.asarray(numbers(values.T.ravel(), what))

    def _possible(self, amounts: Rows) -> Rows:
        """The `amounts` of those transitions that have a chance."""
        own, known = (rows.owners() * self.size + rows.columns for rows in (amounts, self.rows))
        return amounts.where(np.isin(own, known[~self.rows.marks(0)]))

    def _order(self, is_action: NDArray[np.bool_]) -> NDArray[np.intp] | None:
        """The rows that are actions, by state and then by action; None for all as they stand."""
        keys = self.states * len(self.actions) + self.kinds
        if (keys[:-1] < keys[1:]).all():
            return None if is_action.all() else np.flatnonzero(is_action)
        order = np.argsort(keys, kind="stable")
        for row in order[1:][np.diff(keys[order]) == 0][:1]:
            action = self.actions[self.kinds[row]]
            raise InputError(f"state {self._state(row)!r} has two rows for the action {action!r}")
        return order[is_action[order]]

    def _feasible(
        self, has_chance: NDArray[np.bool_], rewards: list[Rows | NDArray[Any]]
    ) -> NDArray[np.bool_]:
        """Whether each row is an action."""
        is_action = has_chance.copy()
        for amounts in rewards:
            if isinstance(amounts, Rows):
                is_action[amounts.owners()[amounts.marks(-np.inf)]] = False
            else:
                is_action &= amounts != (-np.inf if amounts.dtype.kind == "f" else "-inf")
        if is_action.all():
            return is_action
        has_action = np.zeros(self.size, bool)
        has_action[self.states[is_action]] = True
        # As an ending, such a state would be worth 0.
        for row in np.flatnonzero(has_chance & ~has_action[self.states])[:1]:
            raise InputError(f"every action of state {self._state(row)!r} has the reward -inf")
        return is_action

    def _state(self, row: int) -> Hashable:
        return (self.labels.states or ())[int(self.states[row])]


def _different(rows: Rows) -> tuple[Rows, NDArray[np.uint32]]:
    """The different ones of the `rows` if they are few, or else all; and which each row is."""
    row_of = np.empty(len(rows.starts) - 1, np.uint32)
    if not isinstance(rows.values, list):
        firsts = different_rows(rows.starts, rows.columns, rows.values.view(np.uint64), row_of)
        if firsts is not None:
            return rows.taken(np.array(firsts, np.intp)), row_of
    return rows, np.arange(len(row_of), dtype=np.uint32)


def _renumbered(rows: NDArray[np.uint32], count: int) -> tuple[Any, NDArray[np.uint32]]:
    """Those of `count` rows that are among the `rows`, and the position of each among them."""
    is_used = np.zeros(count, bool)
    is_used[rows] = True
    return np.flatnonzero(is_used), (is_used.cumsum() - 1).astype(np.uint32)[rows]


def _one_row(values: NDArray[Any]) -> Rows:
    return Rows.of([0, len(values)], np.arange(len(values), dtype=np.int32), values, "a reward")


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
        last = int(array.max(initial=0)) if array.dtype.kind in "iu" else 2**16
        if last < 2**16 and array.min(initial=0) >= 0:
            return np.asarray(array, np.int64), range(last + 1)
    positions: dict[Hashable, int] = {}
    kinds = [positions.setdefault(action, len(positions)) for action in listed(actions)]
    return np.array(kinds, np.int64), list(positions)


def _require_labels(data: Any, sides: list[Sequence[Hashable] | None], what: str) -> None:
    """Refuses a DataFrame whose labels say otherwise than its positions."""
    for own, side in zip(axes_of(data), sides, strict=True) if is_frame(data) else ():
        if side is not None and own not in (None, [str(label) for label in side]):
            raise InputError(
                f"the labels of {what} are not names= and actions=, in their order;"
                " to go by position, give an array"
            )


def _require_one_index(parts: list[Any], rows: int) -> None:
    """Refuses `parts` with so many `rows` that pandas has labelled in different ways."""
    indices = [part.index for part in parts if is_pandas(part) and len(part) == rows]
    if not all(index.equals(indices[0]) for index in indices):
        raise InputError("the rows of P, states, actions and rewards differ in their labels")
