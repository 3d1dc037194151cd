"""The user's own objects for states, and the names that the native module knows them by."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ._keywords import Given, Texts
from ._messages import InputError


def names_of(states: Sequence[Hashable]) -> list[str]:
    """The first spelling that tells all states apart."""
    for spelling in (str, repr):
        names = [spelling(state) for state in states]
        if len(set(names)) == len(names):
            return names
    return [str(number) for number in range(len(states))]


def require_distinct(states: Sequence[Hashable]) -> None:
    for name, count in Counter(map(str, states)).most_common(1):
        if count > 1:
            raise InputError(f"two states have the name {name!r}")


def by_names(keywords: Texts, states: Sequence[Hashable] | None) -> Texts:
    """The keywords, with each state that equals one of `states` under the name of that one."""

    @cache
    def names() -> dict[Hashable, str]:
        return dict(zip(states or (), names_of(states or ()), strict=True))

    def name(text: str) -> str:
        value: Any = getattr(text, "value", text)
        is_named = isinstance(value, str) or (isinstance(states, range) and type(value) is int)
        if is_named or not isinstance(text, Given) or not isinstance(value, Hashable):
            return text
        return names()[value] + text.suffix if value in names() else text

    keywords = dict(keywords)
    for key in ("start", "targets"):
        vector: Any = getattr(keywords.get(key, [""])[0], "value", None)
        if isinstance(vector, list) or getattr(vector, "ndim", 0) > 0:
            del keywords[key]
            keywords |= _from_vector(key, vector, states)
    return keywords | {
        key: [name(text) for text in keywords[key]]
        for key in keywords.keys() & {"start", "starts", "targets"}
    }


def _from_vector(key: str, vector: Any, states: Sequence[Hashable] | None) -> Texts:
    """A start distribution or a mask of targets."""
    if hasattr(vector, "items"):
        states = list(vector.index)
    if states is None or np.shape(vector) != (len(states),) or not np.any(vector):
        form = "one state, or a distribution as {state: weight}" if key == "start" else "a list"
        raise InputError(
            f"{key}= takes {form}; a vector needs a matrix, an entry for each of its states, and"
            " one that is not 0"
        )
    given = [(state, entry) for state, entry in zip(states, vector, strict=True) if entry != 0]
    if key == "start":
        return {"starts": [Given(state, f"={weight}") for state, weight in given]}
    return {key: [Given(state) for state, _ in given]}
