"""Boards and chains, and whatever else a question takes for one."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, Unpack

from numpy.typing import ArrayLike

from . import _native
from ._arrays import coarse_epsilon, compressed, is_doubles, shape_of
from ._frames import are_walks, as_frame, is_square, square_values, table_source, walks_source
from ._graphs import graph_rows, is_graph
from ._keywords import Form, Keywords, checked, in_order
from ._labels import Labels
from ._messages import InputError, refusals, warn
from ._rewards import is_labelled, named_rewards, reward_of
from ._sources import BoardSource, ExploredSource, FileSource, MatrixSource, Source

_QUERY = {"start", "targets", "minimize", "maximize"}
_OF_MATRICES = {"normalize", "weights", "transpose", "rates", "rest"}
_OF_TABLES = {"layout", "columns", "ignore", "keep", "match", "decimal", "dates", "step"}
_OF_FILES = {"format", "set", "sheet", "const"}
_FOR_LOADING = _OF_TABLES | _OF_FILES | {"start", "targets", "rest", "weight"}
_STATES_SHOWN = 8


class Sparse(Protocol):
    """A SciPy sparse matrix or array, of any format."""

    def tocsr(self) -> Any: ...


class Frame(Protocol):
    """A DataFrame of pandas or polars, or a table of Arrow."""

    @property
    def columns(self) -> Any: ...


class Graph(Protocol):
    """A graph of networkx."""

    def is_multigraph(self) -> bool: ...


MatrixLike: TypeAlias = ArrayLike | Sparse | Sequence[Sequence[object]]


class Loaded(NamedTuple):
    """A model, what it was read from, and the user's own objects for its states."""

    native: _native.Model
    source: Source
    labels: Labels

    @property
    def input(self) -> tuple[Path, str | None] | None:
        """The file that no output may replace."""
        return self.source.input if isinstance(self.source, FileSource) else None


class Board:
    """A board, from the text of a board file.

    >>> board = Board("goal = 100\\n[jumps]\\n1 = 38")
    """

    def __init__(self, text: str) -> None:
        self.text = text
        load(self, {})

    def __repr__(self) -> str:
        return f"Board({self.text!r})"


class Chain:
    """A Markov chain that is converted and checked once, for any number of questions.

    `P` is a square array, a sparse matrix, a DataFrame in any layout of a table, a graph or a path.
    `names` names the states of an array. Each of the `rewards` is a vector that a turn in a state
    earns, or a matrix that a transition earns; a dict, Series or DataFrame is matched by name. A
    table may have its rewards in the columns that `reward` names.

    >>> Chain([[0.5, 0.5], [0, 1]], ["here", "gone"])
    <Chain of 2 states and 3 transitions: 'here', 'gone'>
    """

    def __init__(
        self,
        P: "Model",
        names: Iterable[Hashable] | None = None,
        *,
        rewards: Mapping[str, Any] | None = None,
        reward: str | Sequence[str] | None = None,
        **form: Unpack[Form],
    ) -> None:
        keywords = checked("Chain", form, Form, reward=reward)
        rewards = named_rewards(rewards)
        if isinstance(P, Chain) and names is None:
            self._loaded = load(P, keywords)
            if not rewards:
                return
            source = self._loaded.source
            labels = self._loaded.labels
        else:
            source, labels = _source_of(P, keywords, names)
        if rewards:
            _require_one_order(P, rewards)
            source = _with_rewards(source, labels, rewards)
        self._loaded = read(source.kept(), labels)

    @property
    def states(self) -> Sequence[Hashable] | None:
        """The states in order, if they are those of a named matrix, of a graph or of `explore`."""
        return self._loaded.labels.objects

    def __repr__(self) -> str:
        shown = [repr(state) for state in (self.states or ())[:_STATES_SHOWN]]
        if len(self.states or ()) > _STATES_SHOWN:
            shown.append("...")
        listing = f": {', '.join(shown)}" if shown else ""
        return f"<{type(self).__name__} of {self._size()}{listing}>"

    def _size(self) -> str:
        size = self._loaded.native.size()
        return f"{size[0]} states and {size[1]} transitions" if size else "a board"

    def __getstate__(self) -> dict[str, Any]:
        labels = self._loaded.labels
        source = self._loaded.source.packed()
        return {"source": source, "states": labels.states, "names": labels.names}

    def __setstate__(self, state: dict[str, Any]) -> None:
        source = state["source"]
        self._loaded = Loaded(source.read(), source, Labels(state["states"], state["names"]))


Model: TypeAlias = Board | Chain | str | os.PathLike[str] | MatrixLike | Frame | Graph


def path_of(model: object) -> Path | None:
    """The file that `model` names, if it is a path."""
    if isinstance(model, str) and "\n" in model:
        raise InputError("a string is taken for a path; for the text of a board use Board(text)")
    return Path(os.fsdecode(model)).expanduser() if isinstance(model, str | os.PathLike) else None


def load_for_one_question(model: Model, keywords: Keywords) -> tuple[_native.Model, Any]:
    """The native model, and the user's objects for its states.

    A bare array needs none of the sorting out, which takes longer than solving a small one.
    """
    array: Any = model
    is_bare = is_doubles(array) and array.ndim == 2 and array.shape[0] == array.shape[1]
    if is_bare and _FOR_LOADING.isdisjoint(keywords):
        native = _native.from_matrix(array, None, (), keywords)
        warn(native.warnings)
        return native, None
    loaded = load(model, keywords)
    return loaded.native, loaded.labels.objects


def load(model: Model, keywords: Keywords) -> Loaded:
    if not isinstance(model, Chain):
        return read(*_source_of(model, keywords, None))
    forms = _OF_MATRICES | _OF_TABLES | _OF_FILES | {"weight"}
    _refuse(keywords, forms, "does not apply to a Chain that is already made")
    loaded = model._loaded
    if _QUERY.isdisjoint(keywords):
        return loaded
    with refusals():
        asked = _native.asked(loaded.native, loaded.labels.named(keywords))
    warn(asked.warnings)
    return loaded._replace(native=asked)


def read(source: Source, labels: Labels) -> Loaded:
    native = source.read()
    warn(native.warnings)
    size = native.size()
    if size and size[0] < len(labels.states or ()):
        # Some labels were those of totals, which the reader left out.
        labels = Labels()
    return Loaded(native, source, labels)


def _refuse(keywords: Keywords, names: set[str], fault: str) -> None:
    for name in sorted(names & keywords.keys()):
        raise InputError(fault, option=name)


def _source_of(
    model: Any, keywords: Keywords, names: Iterable[Hashable] | None
) -> tuple[Source, Labels]:
    """What the native module reads for any kind of `model`, and the labels of its states."""
    if not is_graph(model):
        _refuse(keywords, {"weight"}, "applies only to graphs")
    path = path_of(model)
    frame = as_frame(model)
    is_table = frame is not None or are_walks(model, keywords)
    names_itself = path or is_table or is_graph(model) or isinstance(model, Board | Chain)
    if names is not None and names_itself:
        raise InputError("applies only to arrays; this model names its own states", option="names")

    if isinstance(model, Board):
        return BoardSource(model.text, keywords=Labels().named(keywords)), Labels()
    if path:
        return FileSource(path, keywords=Labels().named(keywords)), Labels()
    _refuse(keywords, _OF_FILES, "applies only to files and boards")
    if are_walks(model, keywords):
        return walks_source(model, Labels().named(keywords)), Labels()
    if frame is not None:
        return _frame_source(frame, keywords)
    _refuse(keywords, _OF_TABLES, "applies only to DataFrames and tables")
    if is_graph(model):
        return _graph_source(model, keywords)
    return _matrix_source(model, keywords, names)


def _frame_source(frame: Any, keywords: Keywords) -> tuple[Source, Labels]:
    labels = Labels()
    if _OF_TABLES.isdisjoint(keywords) and is_square(frame):
        # Only the reader of tables can tell totals from states, and a direction from two names.
        may_have_totals = "normalize" in keywords or "weights" in keywords
        has_sides = len({frame.index.name, frame.columns.name} - {None}) == 2
        may_be_turned = has_sides and ("rates" in keywords or "rest" in keywords)
        if frame.index.nlevels > 1 or not (may_have_totals or may_be_turned):
            epsilon = coarse_epsilon(frame) if "rest" in keywords else {}
            return _matrix_source(square_values(frame), keywords | epsilon, list(frame.index))
        labels = Labels.of(list(frame.index))
    return table_source(frame, labels.named(keywords)), labels


def _graph_source(graph: Any, keywords: Keywords) -> tuple[Source, Labels]:
    labels = Labels.of(list(graph))
    rows, keywords = graph_rows(graph, keywords)
    return MatrixSource(rows, labels.names, keywords=labels.named(keywords)), labels


def state_labels(names: Iterable[Hashable] | None, size: int) -> Labels:
    """The labels of so many states, which are numbered unless they have `names`."""
    if names is None:
        return Labels(range(size))
    states = in_order(names, "names")
    if len(states) != size:
        raise InputError(f"has {len(states)} names for {size} states", option="names")
    return Labels.of(states)


def _matrix_source(
    matrix: Any, keywords: Keywords, names: Iterable[Hashable] | None
) -> tuple[Source, Labels]:
    shape = shape_of(matrix, "the matrix")
    if not shape:
        kinds = "a matrix, a DataFrame, a graph, a path, a Board or a Chain"
        raise InputError(f"expected {kinds}, not {type(matrix).__name__}")
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"the matrix has the shape {shape}, which is not square")
    labels = state_labels(names, shape[0])
    if "rest" in keywords:
        keywords = coarse_epsilon(matrix) | keywords
    rows = matrix if is_doubles(matrix) else compressed(matrix, "the matrix")
    return MatrixSource(rows, labels.names, keywords=labels.named(keywords)), labels


def _require_one_order(model: Any, rewards: Mapping[str, Any]) -> None:
    """Refuses a bare matrix of rewards for a DataFrame whose two sides are in different orders."""
    if not is_square(model) or list(model.index) == list(model.columns):
        return
    for name, amounts in rewards.items():
        if not is_labelled(amounts) and len(shape_of(amounts, f"the reward {name!r}")) == 2:
            raise InputError(
                f"the rows and the columns are in different orders, so the reward {name!r}"
                " must be a DataFrame too"
            )


def _with_rewards(source: Source, labels: Labels, rewards: Mapping[str, Any]) -> Source:
    if isinstance(source, BoardSource | ExploredSource):
        raise InputError("does not apply to rules, which say what they earn", option="rewards")
    by_name = not isinstance(source, MatrixSource)
    added = [reward_of(name, amounts, labels, by_name) for name, amounts in rewards.items()]
    return replace(source, rewards=[*source.rewards, *added])
