"""What is compared: the rows of the table, and the peers of each."""

from dataclasses import dataclass
from typing import Literal

Task = Literal["solve", "exact", "load"]


@dataclass(frozen=True)
class Row:
    name: str
    task: Task
    family: str
    size: int
    ours: str
    """The extension of the file that firstpass reads."""


@dataclass(frozen=True)
class Peer:
    name: str
    task: Task
    reads: str
    """The extension of the file that it reads."""
    is_rival: bool = True
    """Whether it competes for the ratio of its row, rather than having a ratio of its own."""


ROWS = (
    Row("forward", "solve", "forward", 1_000_000, "mtx"),
    Row("local", "solve", "local", 1_000_000, "mtx"),
    Row("long", "solve", "long", 1_000_000, "mtx"),
    Row("ruin", "solve", "ruin", 1_000_000, "mtx"),
    Row("grid", "solve", "grid", 500 * 500, "mtx"),
    Row("expander", "solve", "expander", 200_000, "mtx"),
    Row("exact", "exact", "long", 1000, "toml"),
    Row("load", "load", "forward", 1_000_000, "drn"),
)

FAER = Peer("faer-lu", "solve", "mtx", is_rival=False)

# Those that tend to win, or to give up at once, come first: their time cuts the others short.
PEERS = (
    Peer("scipy-triangular", "solve", "mtx"),
    Peer("scipy-colamd", "solve", "mtx"),
    Peer("scipy-bicgstab", "solve", "mtx"),
    Peer("scipy-natural", "solve", "mtx"),
    Peer("scipy-mmd-at-plus-a", "solve", "mtx"),
    Peer("scipy-mmd-ata", "solve", "mtx"),
    Peer("storm-default", "solve", "drn"),
    Peer("storm-unsound", "solve", "drn"),
    FAER,
    Peer("flint", "exact", "mtx"),
    Peer("storm-load", "load", "drn"),
)
