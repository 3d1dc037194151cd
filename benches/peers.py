#!/usr/bin/env python3
"""Runs firstpass and its peers on the same matrices, and prints their times as Markdown.

The status is 1 if on some row firstpass has no answer, or one that peers dispute and none confirms.

Example:
  benches/peers.py --scale 0.1 --rows files,shapes,'grid*' --peers scipy
"""

import argparse
import math
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from side_by_side import programs, tables, timing
from side_by_side.contest import Contest
from side_by_side.plan import FAER, PEERS, ROWS, Row

SMALLEST_SIZE = 100


def selection(groups: dict[str, str]) -> Callable[[str], set[str]]:
    """Reads a list of names, patterns and groups; `groups` has the group of each name."""

    def parse(text: str) -> set[str]:
        chosen: set[str] = set()
        for word in text.split(","):
            matching = {name for name in groups if fnmatch(name, word) or groups[name] == word}
            if not matching:
                raise argparse.ArgumentTypeError(f"{word!r} is none of {', '.join(groups)}")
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
    rows: dict[str, str] = {row.name: row.group for row in ROWS}
    peers = {peer.name: peer.name.partition("-")[0] for peer in PEERS}
    for flag, groups in (("--rows", rows), ("--peers", peers)):
        words = f"names, patterns with *, or groups: {', '.join(dict.fromkeys(groups.values()))}"
        add(flag, type=selection(groups), default=set(groups), help=words)
    add("--methods", action="store_true", help="also time direct and iterative beside auto")
    add("--scale", type=positive, default=1.0, help="multiplies every size (default 1)")
    add("--time-limit", type=positive, default=15.0, help="seconds for one run (default 15)")
    add("--runs", type=positive, default=3, help="the best of this many counts (default 3)")
    add("--seed", type=int, default=1, help="chooses the members of the families (default 1)")
    add("--patient", action="store_true", help="give the full time to peers that have lost")
    add("--qvbs", type=Path, metavar="FOLDER", help="run the QVBS models in FOLDER, not the rows")
    add("--python", type=Path, help="an interpreter that has the peers, instead of installing them")
    add("--firstpass", type=Path, help="the program to measure, instead of building it")
    return parser.parse_args()


def adapted(row: Row, scale: float, peers: set[str]) -> Row:
    size = max(SMALLEST_SIZE, round(row.size * scale))
    chosen = tuple(peer for peer in row.peers if peer.name in peers)
    return replace(row, size=size, turns=math.ceil(row.turns * size / row.size), peers=chosen)


def main() -> int:
    arguments = parse_arguments()
    rows = [
        adapted(row, arguments.scale, arguments.peers) for row in ROWS if row.name in arguments.rows
    ]
    python = (arguments.python or programs.install_peers()).absolute()
    has_faer = not arguments.qvbs and any(FAER in row.peers for row in rows)
    faer = programs.build("faer", "--features=faer", "--bench=faer") if has_faer else None
    firstpass = (arguments.firstpass or programs.build("firstpass", "--bin=firstpass")).absolute()
    if arguments.qvbs:
        command = [python, "-m", "side_by_side.qvbs", arguments.qvbs.absolute(), firstpass]
        return subprocess.call(
            [*command, str(math.ceil(arguments.runs))], cwd=Path(__file__).parent
        )
    versions = programs.versions(firstpass, python)
    methods = ("direct", "iterative") if arguments.methods else ()
    rules = (arguments.time_limit, math.ceil(arguments.runs), arguments.seed, arguments.patient)

    timing.limit_memory()
    done: dict[str, tables.Comparison] = {}
    for family in dict.fromkeys(row.family for row in rows):
        with tempfile.TemporaryDirectory() as folder, timing.start_worker(python) as worker:
            contest = Contest(firstpass, python, faer, worker, Path(folder), *rules, methods)
            for row in rows:
                if row.family == family:
                    contest.compare(row)
            done |= contest.done
    comparisons = [done[row.name] for row in rows]
    print(f"`{shlex.join(['benches/peers.py', *sys.argv[1:]])}` on {programs.hardware()}.")
    print(f"{versions}.", tables.report(comparisons), sep="\n\n")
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
