#!/usr/bin/env python3
"""Runs firstpass and its peers on the same matrices, and prints their times as Markdown.

The status is 1 if on some row firstpass has no answer, or one that peers dispute and none confirms.

Example:
  benches/peers.py --scale 0.1 --rows long,grid --peers scipy
"""

import argparse
import functools
import math
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from side_by_side import programs, tables, timing
from side_by_side.plan import FAER, PEERS, ROWS, Peer, Row
from side_by_side.tables import Comparison

# A rival is stopped once it has lost by this factor, though not within this many seconds.
LOST_FACTOR = 3.0
LOST_SECONDS = 3.0
SMALLEST_SIZE = 100


@dataclass(frozen=True)
class Contest:
    firstpass: Path
    commands: dict[Peer, list[str | Path]]
    """What starts each peer, before the name of its file."""
    limit: float
    runs: int
    seed: int
    is_patient: bool

    def compare(self, row: Row, folder: Path) -> Comparison:
        @functools.cache
        def file(extension: str) -> Path:
            path = folder / f"{row.family}.{extension}"
            member = (row.family, "--size", str(row.size), "--seed", str(self.seed))
            programs.output_of(self.firstpass, "generate", *member, "--output", path)
            return path

        ours = timing.time_ours(self.firstpass, row.task, file(row.ours), self.limit, self.runs)
        print(f"{row.name}: firstpass: {tables.describe(ours)}", file=sys.stderr)
        comparison = Comparison(row, ours, {})
        for peer, command in self.commands.items():
            if peer.task == row.task:
                limit = self.limit_for(peer, comparison)
                run = timing.time_peer([*command, file(peer.reads)], limit, self.runs)
                run = comparison.peers[peer] = timing.checked(run, ours, row.task)
                print(f"{row.name}: {peer.name}: {tables.describe(run)}", file=sys.stderr)
        return comparison

    def limit_for(self, peer: Peer, so_far: Comparison) -> float:
        rival = so_far.rival()
        if self.is_patient or not peer.is_rival or rival is None:
            return self.limit
        return min(self.limit, max(LOST_SECONDS, LOST_FACTOR * rival[1].seconds))


def selection(names: Sequence[str]) -> Callable[[str], set[str]]:
    """Reads a list of `names`, in which `scipy` stands for every name that begins `scipy-`."""

    def parse(text: str) -> set[str]:
        chosen: set[str] = set()
        for word in text.split(","):
            matching = {name for name in names if name == word or name.startswith(f"{word}-")}
            if not matching:
                raise argparse.ArgumentTypeError(f"{word!r} is none of {', '.join(names)}")
            chosen |= matching
        return chosen

    return parse


def positive(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError("expected a number between 0 and a million")
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    for flag, items in (("--rows", ROWS), ("--peers", PEERS)):
        names = [item.name for item in items]
        add(flag, type=selection(names), default=set(names), help=f"some of: {', '.join(names)}")
    add("--scale", type=positive, default=1.0, help="multiplies every size (default 1)")
    add("--time-limit", type=positive, default=15.0, help="seconds for one run (default 15)")
    add("--runs", type=positive, default=3, help="the best of this many counts (default 3)")
    add("--seed", type=int, default=1, help="chooses the members of the families (default 1)")
    add("--patient", action="store_true", help="give the full time to peers that have lost")
    add("--python", type=Path, help="an interpreter that has the peers, instead of installing them")
    add("--firstpass", type=Path, help="the program to measure, instead of building it")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    rows = [
        replace(row, size=max(SMALLEST_SIZE, round(row.size * arguments.scale)))
        for row in ROWS
        if row.name in arguments.rows
    ]
    tasks = {row.task for row in rows}
    peers = [peer for peer in PEERS if peer.name in arguments.peers and peer.task in tasks]

    commands: dict[Peer, list[str | Path]] = {}
    python = (arguments.python or programs.install_peers()).absolute()
    for peer in peers:
        if peer == FAER:
            commands[peer] = [programs.build("faer", "--features=faer", "--bench=faer")]
        else:
            commands[peer] = [python, programs.WORKER, peer.name]
    firstpass = (arguments.firstpass or programs.build("firstpass", "--bin=firstpass")).absolute()
    versions = programs.versions(firstpass, python)
    runs = math.ceil(arguments.runs)
    contest = Contest(
        firstpass, commands, arguments.time_limit, runs, arguments.seed, arguments.patient
    )

    timing.limit_memory()
    comparisons = []
    for row in rows:
        with tempfile.TemporaryDirectory() as folder:
            comparisons.append(contest.compare(row, Path(folder)))
    print(f"`{shlex.join(['benches/peers.py', *sys.argv[1:]])}` on {programs.hardware()}.")
    print(f"{versions}.", tables.summary(comparisons), tables.details(comparisons), sep="\n\n")
    doubtful = [comparison.row.name for comparison in comparisons if comparison.is_in_doubt()]
    if doubtful:
        print(f"error: firstpass has no confirmed answer on {', '.join(doubtful)}", file=sys.stderr)
    return 1 if doubtful else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
