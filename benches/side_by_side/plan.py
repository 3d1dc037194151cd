"""What is compared: the rows of the tables, and the peers of each."""

from dataclasses import dataclass, replace
from typing import Literal

Task = Literal["solve", "steady", "file", "within", "dist", "exact", "load", "csv"]
Group = Literal["files", "shapes", "families", "variants", "others"]

# Variants are many, so they are smaller than their plain rows.
VARIANT_SCALE = 0.3
MODIFIERS = {"shuffled": "--shuffle", "reward": "--reward", "second-ending": "--second-ending"}


@dataclass(frozen=True)
class Peer:
    name: str
    reads: str = "mtx"
    """The extension of the file that it reads."""
    is_rival: bool = True
    """Whether it competes for the ratio of its row, rather than having a ratio of its own."""


@dataclass(frozen=True)
class Row:
    name: str
    group: Group
    task: Task
    family: str
    size: int
    peers: tuple[Peer, ...]
    """Those likely to win come first: their time cuts the others short."""
    ours: str = "mtx"
    """The extension of the file that firstpass reads."""
    modifier: str = ""
    """A flag of `firstpass generate`."""
    finalists: int | None = None
    """How many peers are tried, if only the best on the plain row of the family are."""
    turns: int = 0


def scipy(names: str) -> tuple[Peer, ...]:
    return tuple(Peer(f"scipy-{name}") for name in names.split())


SOLVERS = scipy("triangular dense colamd bicgstab gmres natural mmd-at-plus-a mmd-ata")
NEED_ORDER = scipy("triangular natural")
STORM = (Peer("storm-default", "drn"), Peer("storm-unsound", "drn"))
FAER = Peer("faer-lu", is_rival=False)


def plain(group: Group, family: str, size: int, favourites: str, task: Task = "solve") -> Row:
    others = (*STORM, FAER) if group == "families" else ()
    peers = tuple(dict.fromkeys(scipy(favourites) + SOLVERS + others))
    return Row(family, group, task, family, size, peers)


def from_file(row: Row) -> Row:
    peers = tuple(peer for peer in row.peers if peer in SOLVERS)
    return replace(
        row, name=f"{row.name}-file", group="files", task="file", peers=peers, finalists=1
    )


def variant(row: Row, kind: str) -> Row:
    unfit = NEED_ORDER if kind == "shuffled" else ()
    peers = tuple(peer for peer in row.peers if peer in SOLVERS and peer not in unfit)
    small = replace(row, group="variants", size=round(row.size * VARIANT_SCALE), finalists=2)
    return replace(small, name=f"{row.name}-{kind}", peers=peers, modifier=MODIFIERS[kind])


FAMILIES = {
    family: plain("families", family, size, favourites)
    for family, size, favourites in (
        ("forward", 1_000_000, "triangular natural colamd"),
        ("local", 1_000_000, "natural colamd mmd-at-plus-a"),
        ("long", 1_000_000, "colamd mmd-at-plus-a"),
        ("ruin", 1_000_000, "natural colamd mmd-at-plus-a"),
        ("grid", 500**2, "mmd-at-plus-a colamd"),
        ("expander", 200_000, "bicgstab gmres"),
    )
}
NEW_SHAPES = (
    plain("shapes", "rare", 20_000, "bicgstab gmres"),
    plain("shapes", "clusters", 12_000, "gmres bicgstab"),
    plain("shapes", "drift", 300**2, "mmd-at-plus-a colamd"),
    plain("shapes", "cube", 60**3, "bicgstab gmres"),
    plain("shapes", "hypercube", 2**16, "bicgstab gmres"),
    plain("shapes", "series", 60_000, "gmres bicgstab"),
    plain("shapes", "dense", 2000, "bicgstab gmres"),
    plain("shapes", "wright-fisher", 1000, "dense colamd"),
    plain("shapes", "queues", 301**2, "mmd-at-plus-a colamd", "steady"),
)
SHAPES = (
    replace(variant(FAMILIES["expander"], "second-ending"), group="shapes", size=200_000),
    *NEW_SHAPES,
    replace(variant(FAMILIES["long"], "shuffled"), group="shapes", size=300_000),
)
VARIANTS = tuple(
    variant(row, kind)
    for row in (*FAMILIES.values(), *NEW_SHAPES)
    for kind in (MODIFIERS if row.task == "solve" else ["shuffled"])
    if all(shape.name != f"{row.name}-{kind}" for shape in SHAPES)
)
NUMERIC_PANDAS = Peer("pandas-numeric", "csv")
TURN_TASKS: tuple[Task, ...] = ("within", "dist")
OTHERS = (
    *(
        Row(f"{family}-{task}", "others", task, family, size, scipy("product"), turns=turns)
        for family, size, turns in (
            ("expander", 50_000, 2000),
            ("grid", 200**2, 5000),
            ("local", 20_000, 5800),
        )
        for task in TURN_TASKS
    ),
    Row("csv", "others", "csv", "expander", 200_000, (Peer("pandas", "csv"),), "csv"),
    Row("csv-numeric", "others", "csv", "expander", 200_000, (NUMERIC_PANDAS,), "csv"),
    Row("exact", "others", "exact", "long", 1000, (Peer("flint"),), "toml"),
    Row("load", "others", "load", "forward", 1_000_000, (Peer("storm-load", "drn"),), "drn"),
)

# A plain row comes before those that take its best peers.
ROWS = (*FAMILIES.values(), *map(from_file, FAMILIES.values()), *SHAPES, *VARIANTS, *OTHERS)
PEERS = tuple(dict.fromkeys(peer for row in ROWS for peer in row.peers))
