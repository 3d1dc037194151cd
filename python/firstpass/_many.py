"""One question to many chains, as a sensitivity analysis asks it."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from . import _native
from ._arrays import coarse_epsilon, compressed, is_doubles, is_frame, shape_of, unrounded
from ._keywords import Accuracy, Form, Number, Reading, Resources, Solving, checked, documented
from ._labels import Labels
from ._messages import InputError, refusals
from ._models import state_labels
from ._quantities import Quantities
from ._records import Answer, Named, Record, Table
from ._rewards import Reward, is_labelled, named_rewards, reward_of

_OF_ARRAYS = {"start", "targets", "minimize", "maximize", "normalize", "weights", "transpose"}
_KNOWN = _OF_ARRAYS | {"rates", "rest"} | Accuracy.__optional_keys__ - {"explain"}


class ManyWithin(Record):
    """What has happened by a deadline, in each chain."""

    probability: Quantities
    endings: Named[Quantities]
    reward: Quantities | None
    rewards: Named[Quantities]


class Solutions(Answer, Table):
    """The figures of a `Solution`, each as an array with an entry for each chain.

    One that `only` left out, or that no chain has, is None. Where only some have it, the rest are NaN.
    """

    start: str
    expected_turns: Quantities | None
    std_dev: Quantities | None
    finish_probability: Quantities | None
    never_probability: Quantities | None
    expected_turns_if_finished: Quantities | None
    endings: Named[Quantities]
    optimum: Quantities | None
    reward: Quantities | None
    rewards: Named[Quantities]
    within: ManyWithin | None

    def _columns(self) -> list[tuple[Hashable, Any]]:
        own = [item for item in self._attributes().items() if isinstance(item[1], Quantities)]
        own += [(f"ends_at_{name}", column) for name, column in self.endings.items()]
        own += [(f"total_{name}", column) for name, column in self.rewards.items()]
        if self.within:
            own.append(("within", self.within.probability))
            own += [(f"within_total_{name}", one) for name, one in self.within.rewards.items()]
        return [("chain", np.arange(len(own[0][1]) if own else 0)), *own]


@documented(Reading, Form, Accuracy, Resources)
def solve_many(
    stack: Any,
    rewards: Mapping[str, Any] | None = None,
    *,
    names: Iterable[Hashable] | None = None,
    within: Number | None = None,
    reward: str | Sequence[str] | None = None,
    discount: Number | None = None,
    only: Iterable[str] | None = None,
    **keywords: Unpack[Solving],
) -> Solutions:
    """The answers of `solve` for each matrix `stack[k]`, all of one size and with the same `names`.

    Each of the `rewards` is a vector or a matrix as for a `Chain`, or a stack with one for each chain.
    All are totalled, unless `reward` picks some.

    >>> solve_many([[[0.5, 0.5], [0, 1]], [[0.75, 0.25], [0, 1]]]).expected_turns
    array([2., 4.])
    """
    rewards = named_rewards(rewards)
    if reward is None and rewards:
        reward = [str(name) for name in rewards]
    own = {"within": within, "reward": reward, "discount": discount, "only": only}
    given = checked("solve_many", keywords, Solving, **own)
    for name in sorted(given.keys() & keywords.keys() - _KNOWN):
        raise InputError("does not apply to a stack of matrices", option=name)
    if not hasattr(stack, "shape"):
        stack = list(stack)
    matrices, size = _matrices(stack)
    labels = state_labels(names, size)
    if "rest" in given:
        given = coarse_epsilon(stack) | given
    earned = _rewards(rewards, labels, len(matrices))
    with refusals():
        native = _native.solve_many(matrices, labels.names, earned, labels.named(given))
    solutions = Solutions._from_native(native)
    if "reward" in given and not given.get("more_rewards"):
        # The library lists rewards by name only if there are several.
        for figures in (solutions, solutions.within):
            if figures is not None and figures.reward is not None:
                figures.rewards[given["reward"]] = figures.reward
    return solutions


def _matrices(stack: Any) -> tuple[Any, int]:
    """The `stack` as the native module takes it, and the states of each matrix."""
    if isinstance(stack, list):
        if any(map(is_frame, stack)):
            raise InputError(
                "give arrays whose states are in one order, and those states as names="
            )
        shapes = {shape_of(matrix, f"matrix {index}") for index, matrix in enumerate(stack)}
        if len(shapes) > 1:
            raise InputError(f"the matrices differ in shape: {' and '.join(map(str, shapes))}")
        shape = (len(stack), *next(iter(shapes), ()))
        if not any(hasattr(one, "tocsr") or np.ma.isMaskedArray(one) for one in stack):
            stack = unrounded(stack)
    else:
        shape = tuple(stack.shape)
    if len(shape) != 3 or shape[1] != shape[2] or 0 in shape:
        raise InputError(f"the stack has the shape {shape}, not that of some square matrices")
    if not is_doubles(stack):
        stack = [compressed(matrix, f"matrix {index}") for index, matrix in enumerate(stack)]
    return stack, shape[1]


def _rewards(rewards: Mapping[str, Any], labels: Labels, count: int) -> list[list[Reward]]:
    """The rewards of each of `count` chains, or one list for all."""
    size = len(labels.states or ())
    columns = []
    for name, amounts in rewards.items():
        shape = () if is_labelled(amounts) else shape_of(amounts, f"the reward {name!r}")
        if shape == (size, size) == (count, size):
            raise InputError(
                f"the reward {name!r} may be one matrix, or a vector for each chain;"
                f" give it the shape {(count, size, size)}"
            )
        each = amounts if shape in ((count, size), (count, size, size)) else [amounts]
        columns.append([reward_of(name, one, labels, False) for one in each])
    lists = max(map(len, columns), default=1)
    return [[column[index % len(column)] for column in columns] for index in range(lists)]
