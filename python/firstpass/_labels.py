"""The user's own objects for states, and the names that the native module knows them by."""

from collections import Counter
from collections.abc import Hashable, Sequence
from collections.abc import Set as AbstractSet
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ._arrays import is_frame
from ._keywords import Keywords, is_single, listed
from ._messages import InputError


class Labels:
    """The `states` of a model in order, and their `names`. A model may show neither to Python."""

    def __init__(
        self, states: Sequence[Hashable] | None = None, names: list[str] | None = None
    ) -> None:
        self.states = states
        self.names = names

    @classmethod
    def of(cls, states: Sequence[Hashable]) -> "Labels":
        """States that are named as they print."""
        names = [str(state) for state in states]
        if len(set(names)) < len(names):
            raise InputError(f"two states have the name {Counter(names).most_common(1)[0][0]!r}")
        return cls(states, names)

    @classmethod
    def told_apart(cls, states: Sequence[Hashable]) -> "Labels":
        """States that are named by the first spelling in which all differ."""
        for spelling in (str, repr):
            names = [spelling(state) for state in states]
            if len(set(names)) == len(names):
                return cls(states, names)
        return cls(states, [str(number) for number in range(len(states))])

    @property
    def objects(self) -> Sequence[Hashable] | None:
        """The states, unless they are only numbered."""
        return None if self.names is None else self.states

    @cached_property
    def _name_of(self) -> dict[Hashable, str]:
        return dict(zip(self.objects or (), self.names or (), strict=True))

    def name(self, state: Any) -> str:
        """The name of the state that equals `state`; failing that, `state` as text."""
        if isinstance(self.states, range):
            is_whole = isinstance(state, Real) and state % 1 == 0
            return str(int(state) if is_whole else state)
        return self._name_of[state] if self._has(state) else str(state)

    def _has(self, state: object) -> bool:
        try:
            return state in self._name_of
        except TypeError:
            return False

    def named(self, keywords: Keywords) -> Keywords:
        """The keywords, with a name for each state of the start and of the targets."""
        named = dict(keywords)
        for option in ("start", "targets"):
            if is_frame(named.get(option)):
                raise InputError("takes one column, not a frame", option=option)
        if "start" in named:
            named |= self._start(named.pop("start"))
        if "targets" in named:
            named["targets"] = [self.name(state) for state in self._targets(named["targets"])]
        return named

    def _start(self, start: Any) -> Keywords:
        if hasattr(start, "items"):
            weights = list(start.items())
        elif is_single(start) or isinstance(start, tuple | frozenset) or self._has(start):
            return {"start": self.name(start)}
        elif isinstance(start, AbstractSet):
            weights = [(state, 1) for state in start]
        else:
            entries = self._by_position("start", listed(start), "{state: weight}")
            weights = [(state, weight) for state, weight in entries if weight != 0]
        if not weights:
            raise InputError("is empty; leave it out for the default", option="start")
        weights = [(state, int(one) if _is_bool(one) else one) for state, one in weights]
        return {"starts": [(self.name(state), weight) for state, weight in weights]}

    def _targets(self, targets: Any) -> list[Any]:
        if is_single(targets):
            return [targets]
        if isinstance(targets, tuple) and len(targets) == 1 and isinstance(targets[0], np.ndarray):
            # As `np.where` gives them.
            targets = targets[0]
        values = listed(targets.values() if isinstance(targets, dict) else targets)
        if self._has(targets):
            if values and all(map(self._has, values)):
                raise InputError("is a state, and so are its parts; use a list", option="targets")
            return [targets]
        is_mask = any(map(_is_bool, values))
        if is_mask and hasattr(targets, "items"):
            states = _marked(list(targets.items()))
        elif is_mask:
            states = self._masked(values)
        else:
            states = list(targets) if isinstance(targets, dict) else values
            # Nobody lists a state twice, so this is a mask of 0 and 1.
            if len(values) > 2 and all(isinstance(one, Real) and one in (0, 1) for one in values):
                raise InputError(
                    "may be states or a mask; list each state once, or give True and False",
                    option="targets",
                )
        if not states:
            raise InputError("is empty; leave it out for the default", option="targets")
        return states

    def _masked(self, mask: list[Any]) -> list[Any]:
        """The states that a list with True or False in it means. Those may be states themselves."""
        if self.states is None and len(mask) == 1:
            return mask
        own = [state for state in self.objects or () if _is_bool(state)]
        may_be_states = all(one in own for one in mask if _is_bool(one))
        may_be_mask = len(mask) == len(self.states or ()) and all(map(_is_bool, mask))
        if may_be_states and not may_be_mask:
            return mask
        marked = _marked(self._by_position("targets", mask, "a list of states, or a Series"))
        if may_be_states and len(set(mask)) == len(mask):
            raise InputError("may be states or a mask; give {state: True}", option="targets")
        return marked

    def _by_position(self, option: str, vector: list[Any], instead: str) -> list[tuple[Any, Any]]:
        if self.states is None:
            raise InputError(f"takes a vector only for a matrix; give {instead}", option=option)
        if len(vector) != len(self.states):
            fault = f"has {len(vector)} entries for {len(self.states)} states"
            raise InputError(fault, option=option)
        return list(zip(self.states, vector, strict=True))


def _is_bool(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def _marked(mask: list[tuple[Any, Any]]) -> list[Any]:
    for state, mark in mask:
        if not _is_bool(mark):
            raise InputError(f"is a mask, but has {mark!r} for {state!r}", option="targets")
    return [state for state, mark in mask if mark]
