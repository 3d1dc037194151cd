"""What the native module reads a model from. A `Chain` keeps its source, and is pickled as that."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import Entries, Rows
from ._keywords import Keywords
from ._messages import Error, InputError, refusals
from ._rewards import Reward


@dataclass(frozen=True, kw_only=True)
class Source:
    keywords: Keywords
    rewards: Sequence[Reward] = ()

    def read(self) -> _native.Model:
        raise NotImplementedError

    def kept(self) -> Self:
        """The same source, safe from later changes to the user's data."""
        return replace(self, rewards=[reward.copy() for reward in self.rewards])

    def packed(self) -> "Source":
        """The same source, with all that another machine needs to read it."""
        return self


@dataclass(frozen=True)
class MatrixSource(Source):
    rows: Entries
    names: list[str] | None

    def read(self) -> _native.Model:
        with refusals():
            return _native.from_matrix(self.rows, self.names, self.rewards, self.keywords)

    def kept(self) -> Self:
        return replace(super().kept(), rows=self.rows.copy())


@dataclass(frozen=True)
class Actions:
    """The actions of a decision process, in order of state."""

    #: The row of chances of each. Actions that have equal rows share one.
    row_of: NDArray[np.uint32]
    #: State `s` has the actions from `firsts[s]` up to `firsts[s + 1]`.
    firsts: NDArray[np.uint32]
    #: The position of each action's name among the `names`.
    kinds: NDArray[np.uint32]
    names: list[str]
    #: For each reward its name, its amounts, and whether those have a row for each action and go
    #: by next state. If not, they are one row with a column for each action.
    rewards: list[tuple[str, Rows, bool]]


@dataclass(frozen=True)
class ProcessSource(MatrixSource):
    """Its `rows` are those of the actions, and its `rewards` are those of the states."""

    rows: Rows
    actions: Actions

    def read(self) -> _native.Model:
        with refusals():
            return _native.from_actions(
                self.rows, self.actions, self.names, self.rewards, self.keywords
            )

    def kept(self) -> Self:
        rewards = [(name, rows.copy(), is_matrix) for name, rows, is_matrix in self.actions.rewards]
        return replace(super().kept(), actions=replace(self.actions, rewards=rewards))


@dataclass(frozen=True)
class TableSource(Source):
    text: bytes
    #: Whether its rows are those of a DataFrame, and so mean something to the user.
    is_frame: bool = True

    def read(self) -> _native.Model:
        with refusals(self._relocate):
            return _native.read_table(self.text, self.rewards, self.keywords)

    def _relocate(self, error: Error) -> None:
        if self.is_frame and error.file:
            error.place = "the DataFrame"
            error.row = self._row_at(error.line or 1)
        error.file = None
        error.line = None

    def _row_at(self, line: int) -> int | None:
        """The position of the row on a `line`; None for the headings."""
        lines = io.BytesIO(self.text)
        quotes = 0
        rows_ended = 0
        for _ in range(line - 1):
            quotes += lines.readline().count(b'"')
            # A line break between quotes belongs to a cell.
            rows_ended += quotes % 2 == 0
        return rows_ended - 1 if rows_ended else None


@dataclass(frozen=True)
class BoardSource(Source):
    text: str

    def read(self) -> _native.Model:
        with refusals(lambda error: setattr(error, "file", None)):
            return _native.read_board(self.text, self.keywords)


@dataclass(frozen=True)
class FileSource(Source):
    path: Path
    #: The size and the time of change of each of its files, once it is kept.
    stamps: dict[Path, tuple[int, int]] | None = None

    def read(self) -> _native.Model:
        with refusals():
            return _native.read_file(self.path, self.rewards, self.keywords)

    @property
    def input(self) -> tuple[Path, str | None]:
        """The path and any format, by which its files are found."""
        return self.path.absolute(), self.keywords.get("format")

    def kept(self) -> Self:
        if self.stamps is not None:
            self._require_unchanged()
        path = self.path.absolute() if self.path.is_file() else self.path
        return replace(super().kept(), path=path, stamps=self._stamps())

    def packed(self) -> Source:
        contents = {path.name: path.read_bytes() for path in self._stamps()}
        self._require_unchanged()
        return PackedFiles(self.path.name, contents, keywords=self.keywords, rewards=self.rewards)

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        with refusals():
            paths = _native.model_files(self.input)
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in paths}

    def _require_unchanged(self) -> None:
        if not self.stamps or self.stamps != self._stamps():
            raise InputError(f"{self.path} is no longer what this Chain was read from")


@dataclass(frozen=True)
class PackedFiles(Source):
    """The `contents` of a model's files by their names, of which `name` is the one to read."""

    name: str
    contents: dict[str, bytes]

    def read(self) -> _native.Model:
        with TemporaryDirectory() as folder:
            for name, content in self.contents.items():
                Path(folder, name).write_bytes(content)
            path = Path(folder, self.name)
            return FileSource(path, keywords=self.keywords, rewards=self.rewards).read()


@dataclass(frozen=True)
class ExploredSource(Source):
    """What a step function returned. The function itself may not pickle, or may since have changed."""

    #: The number of each state with its outcome, as one pickle after another.
    outcomes: bytes
    #: The names of the states, in the chain's order.
    names: list[str]

    def read(self) -> _native.Model:
        stream = io.BytesIO(self.outcomes)
        outcomes = dict(pickle.load(stream) for _ in self.names)
        with refusals():
            return _native.explore(outcomes.__getitem__, lambda _: self.names, self.keywords)
