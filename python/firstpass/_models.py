"""Boards and chains, and whatever else a question takes for one."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, Unpack

from numpy.typing import ArrayLike

from . import _native
from ._arrays import by_name, compressed, shape_of
from ._frames import are_walks, in_frame, is_pandas, is_square, table_text, walks_text
from ._keywords import Form, Texts, texts
from ._messages import InputError, refusals, warn
from ._states import by_names, require_distinct

_QUERY = ("start", "starts", "targets", "minimize", "maximize")
_OF_MATRICES = ("normalize", "weights", "transpose", "rates", "rest")
_OF_TABLES = ("layout", "columns", "ignore", "keep", "match", "decimal", "dates", "step")
_OF_FILES = ("format", "set", "sheet")


class Sparse(Protocol):
    """A SciPy sparse matrix or array, of any format."""

    def tocsr(self) -> Any: ...


MatrixLike: TypeAlias = ArrayLike | Sparse | Sequence[Sequence[object]]


class Loaded(NamedTuple):
    """A model, and the user's own objects for its states if there are any."""

    native: _native.Model
    states: Sequence[Hashable] | None = None
    #: The rows of a matrix whose states are only numbered.
    size: int = 0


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
    earns, or a matrix that a transition earns; a dict, Series or DataFrame is matched by name. A
    table has its reward in the column `reward`.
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
        for name in (*_OF_MATRICES, *_OF_TABLES, *_OF_FILES):
            if keywords.get(name, ["False"]) != ["False"]:
                raise InputError(f"{name}= does not apply to a Chain that is already made")
        if not any(name in keywords for name in _QUERY):
            return self._loaded
        keywords = by_names(keywords, self.states or range(self._loaded.size) or None)
        with refusals():
            asked = _native.asked(self._loaded.native, keywords)
        warn(asked.warnings)
        return self._loaded._replace(native=asked)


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
            return _heard(_native.read_file(path, by_names(keywords, None)))
    return _from_data(model, keywords, None, {})


def _heard(model: _native.Model) -> Loaded:
    warn(model.warnings)
    return Loaded(model)


def _from_data(
    data: Any, keywords: Texts, names: Iterable[Hashable] | None, rewards: Mapping[str, Any]
) -> Loaded:
    for name in _OF_FILES & keywords.keys():
        raise InputError(f"{name}= applies only to files and boards")
    table_keywords = _OF_TABLES & keywords.keys()
    is_walks = are_walks(data, keywords)
    if not (is_pandas(data) or is_walks):
        for name in table_keywords:
            raise InputError(f"{name}= applies only to DataFrames and tables")
        return _from_matrix(data, keywords, None if names is None else list(names), rewards)
    if names is not None:
        raise InputError("a DataFrame names its own states; leave out names=")
    # Counts may have margins, which only the reader of tables can tell from states.
    may_have_totals = any(keywords.get(name, ["False"]) != ["False"] for name in _OF_MATRICES[:2])
    if rewards and not is_walks and data.ndim == 2 and set(data.index) < set(data.columns):
        # The endings have no rows.
        data = data.reindex(data.index.append(data.columns.drop(data.index)), fill_value=0)
    if not table_keywords and is_square(data) and not (may_have_totals and not rewards):
        for name, amounts in rewards.items():
            is_bare = not is_pandas(amounts) and len(shape_of(amounts, "a reward")) == 2
            if is_bare and not data.index.equals(data.columns):
                raise InputError(
                    f"the rows and the columns are in different orders, so the reward {name!r}"
                    " must be a DataFrame too"
                )
        return _from_matrix(data[data.index].to_numpy(), keywords, list(data.index), rewards)
    if rewards:
        raise InputError(
            "rewards= needs a matrix with the same states on both sides;"
            " a table names its column with reward="
        )
    text, keywords = (walks_text if is_walks else table_text)(data, by_names(keywords, None))
    with refusals(in_frame):
        model = _native.read_table(text, keywords)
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
    require_distinct(states or ())
    names = None if states is None else [str(state) for state in states]
    keywords = by_names(keywords, states or range(shape[0]))
    with refusals():
        model = _native.from_matrix(compressed(matrix, "the matrix"), names, earned, keywords)
    return _heard(model)._replace(states=states, size=shape[0])
