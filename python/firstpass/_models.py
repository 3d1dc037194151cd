"""Boards and chains, and whatever else a question takes for one."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, Unpack

from numpy.typing import ArrayLike

from . import _native
from ._arrays import by_name, compressed, in_frame, is_pandas, is_square, shape_of, table_text
from ._keywords import Form, Texts, texts
from ._messages import InputError, refusals, warn

_QUERY = ("start", "starts", "targets", "minimize", "maximize")
_OF_TABLES = ("layout", "columns", "ignore")
_OF_FILES = ("format", "set")


class Sparse(Protocol):
    """A SciPy sparse matrix or array, of any format."""

    def tocsr(self) -> Any: ...


MatrixLike: TypeAlias = ArrayLike | Sparse | Sequence[Sequence[object]]


class Loaded(NamedTuple):
    """A model, and the user's own objects for its states if there are any."""

    native: _native.Model
    states: Sequence[Hashable] | None = None


class Board:
    """A board, from the text of a board file.

    >>> board = Board("goal = 100\\n[jumps]\\n1 = 38")
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._load({})

    def _load(self, keywords: Texts) -> Loaded:
        with refusals(lambda message: message.removeprefix("board.toml").lstrip(",: ")):
            return _heard(_native.read_board(self.text, keywords))

    def __repr__(self) -> str:
        return f"Board({self.text!r})"


class Chain:
    """A Markov chain that is converted and checked once, for any number of questions.

    `P` is a square array, a sparse matrix, a DataFrame in any layout of a CSV file, or a path.
    `names` names the states of an array. Each of the `rewards` is a vector that a turn in a state
    earns, or a matrix that a transition earns; a dict, Series or DataFrame is matched by name. An
    edge list has its reward in the column `reward`.
    """

    def __init__(
        self,
        P: "Model",
        names: Iterable[Hashable] | None = None,
        *,
        rewards: Mapping[str, Any] | None = None,
        reward: str | None = None,
        **form: Unpack[Form],
    ) -> None:
        keywords = texts("Chain", form, Form, reward=reward)
        if names is None and not rewards:
            self._loaded = load(P, keywords)
        elif isinstance(P, Board | Chain) or path_of(P):
            raise InputError("names= and rewards= apply only to matrices")
        else:
            self._loaded = _from_data(P, keywords, names, rewards or {})

    @property
    def states(self) -> Sequence[Hashable] | None:
        """The states in order, if they were named or explored."""
        return self._loaded.states

    def _load(self, keywords: Texts) -> Loaded:
        for name in ("normalize", "transpose", "rates", "rest", *_OF_TABLES, *_OF_FILES):
            if keywords.get(name, ["False"]) != ["False"]:
                raise InputError(f"{name}= does not apply to a Chain that is already made")
        if not any(name in keywords for name in _QUERY):
            return self._loaded
        with refusals():
            return _heard(_native.asked(self._loaded.native, keywords), self.states)


Model: TypeAlias = Board | Chain | str | os.PathLike[str] | MatrixLike


def path_of(model: object) -> Path | None:
    """The file that `model` names, if it is a path."""
    if isinstance(model, str) and "\n" in model:
        raise InputError("a string is taken for a path; for the text of a board use Board(text)")
    is_path = isinstance(model, str | os.PathLike)
    return Path(os.fsdecode(model)).expanduser() if is_path else None  # type: ignore[arg-type]


def load(model: Model, keywords: Texts) -> Loaded:
    if isinstance(model, Board | Chain):
        return model._load(keywords)
    if path := path_of(model):
        with refusals():
            return _heard(_native.read_file(path, keywords))
    return _from_data(model, keywords, None, {})


def names_of(states: Sequence[Hashable]) -> list[str]:
    names = [str(state) for state in states]
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        raise InputError(f"two states have the name {name!r}")
    return names


def _heard(model: _native.Model, states: Sequence[Hashable] | None = None) -> Loaded:
    warn(model.warnings)
    return Loaded(model, states)


def _from_data(
    data: Any, keywords: Texts, names: Iterable[Hashable] | None, rewards: Mapping[str, Any]
) -> Loaded:
    for name in _OF_FILES & keywords.keys():
        raise InputError(f"{name}= applies only to files and boards")
    table_keywords = _OF_TABLES & keywords.keys()
    if not is_pandas(data):
        for name in table_keywords:
            raise InputError(f"{name}= applies only to DataFrames and CSV files")
        return _from_matrix(data, keywords, None if names is None else list(names), rewards)
    if names is not None:
        raise InputError("a DataFrame names its own states; leave out names=")
    # Counts may have margins, which only the reader of tables can tell from states.
    may_have_totals = keywords.get("normalize", ["False"]) != ["False"]
    if is_square(data) and not table_keywords and not (may_have_totals and not rewards):
        return _from_matrix(data[data.index].to_numpy(), keywords, list(data.index), rewards)
    if rewards:
        raise InputError(
            "rewards= needs a matrix with the same states on both sides;"
            " an edge list names its column with reward="
        )
    with refusals(in_frame):
        model = _native.read_table(table_text(data), keywords)
    warn(map(in_frame, model.warnings))
    return Loaded(model)


def _from_matrix(
    matrix: Any, keywords: Texts, states: list[Hashable] | None, rewards: Mapping[str, Any]
) -> Loaded:
    shape = shape_of(matrix, "the matrix")
    if not shape:
        kinds = "a matrix, a DataFrame, a path, a Board or a Chain"
        raise InputError(f"expected {kinds}, not {type(matrix).__name__}")
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"the matrix has the shape {shape}, which is not square")
    if states is not None and len(states) != shape[0]:
        raise InputError(f"names= has {len(states)} names for {shape[0]} states")
    earned = []
    for name, amounts in rewards.items():
        what = f"the reward {name!r}"
        amounts = by_name(amounts, states or range(shape[0]), what)
        if (found := shape_of(amounts, what)) not in (shape, shape[:1]):
            raise InputError(f"{what} has the shape {found}, not {shape[:1]} or {shape}")
        earned.append((str(name), len(found) == 2, compressed(amounts, what)))
    names = None if states is None else names_of(states)
    with refusals():
        model = _native.from_matrix(compressed(matrix, "the matrix"), names, earned, keywords)
    return _heard(model, states)
