"""The keywords that several functions share, and the text that the native module reads them from."""

import json
from collections.abc import Hashable, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias, TypedDict

import numpy as np

from ._messages import InputError

Number: TypeAlias = float | Fraction | Decimal | str
Texts: TypeAlias = dict[str, list[str]]


class Resources(TypedDict, total=False):
    """What a computation may use."""

    max_memory: int | str | None
    threads: int | None


class Accuracy(Resources, total=False):
    """How to compute."""

    method: str | None
    exact: bool
    tolerance: float | None
    seed: int | None


class Form(Resources, total=False):
    """How to take a matrix or a table as a chain."""

    normalize: bool
    transpose: bool
    rates: bool
    rest: str | None
    layout: str | None
    columns: Iterable[Hashable] | None
    ignore: Hashable | Iterable[Hashable] | None


class Reading(Form, total=False):
    """How to read a model, and where its walk begins and ends."""

    format: str | None
    set: Mapping[str, object] | None
    start: Any
    targets: Hashable | Iterable[Hashable] | None
    minimize: Hashable | None
    maximize: Hashable | None


class Solving(Reading, Accuracy, total=False):
    """How to read a model, and how to compute."""


def texts(function: str, shared: Mapping[str, Any], kind: Any, **own: object) -> Texts:
    """The keywords of a call to `function`: those of the TypedDict `kind`, and its `own`."""
    for name in shared.keys() - kind.__optional_keys__:
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
    given = {name: value for name, value in {**shared, **own}.items() if value is not None}
    start = given.get("start")
    if hasattr(start, "items"):
        given["starts"] = given.pop("start")
    elif isinstance(start, list | np.ndarray) and np.ndim(start) > 0:
        raise InputError("start= takes one state, or a distribution as {state: weight}")
    return {name: _texts(name, value) for name, value in given.items()}


def _texts(name: str, value: Any) -> list[str]:
    if name in ("set", "vary", "starts") and not hasattr(value, "items"):
        raise InputError(f"{name}= takes a dict, not {type(value).__name__}")
    if name == "set":
        return [f"{key}={_setting(setting)}" for key, setting in value.items()]
    if name == "vary":
        return [f"{key}={','.join(map(_setting, _several(all)))}" for key, all in value.items()]
    if name == "starts":
        listed = [f"{state}={weight}" for state, weight in value.items()]
    elif name == "columns" and isinstance(value, str):
        listed = [column.strip() for column in value.split(",")]
    elif name in ("targets", "columns", "ignore"):
        listed = [str(one) for one in _several(value)]
    else:
        return [str(value)]
    # Left empty, these would silently stand for the default.
    if not listed and name in ("starts", "targets"):
        raise InputError(
            f"{name.replace('starts', 'start')}= is empty; leave it out for the default"
        )
    return listed


def _several(value: Any) -> Iterable[Any]:
    is_single = isinstance(value, str) or not np.iterable(value)
    return [value] if is_single else value


def _setting(value: object) -> str:
    """A value as `--set` takes it: text as it is, and anything else as TOML."""
    return str(value) if isinstance(value, str | Fraction) else _toml(value)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return (
            "{" + ", ".join(f"{_toml(str(key))} = {_toml(one)}" for key, one in value.items()) + "}"
        )
    if isinstance(value, str | Fraction):
        return json.dumps(str(value), ensure_ascii=False)
    if np.iterable(value):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return str(value).lower()
