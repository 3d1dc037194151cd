#!/usr/bin/env python3
"""Times the installed Python package beside an expert's choice for each job, and prints Markdown.

It needs SciPy, numba, polars and QuantEcon. The status is 1 if the answers to any job differ.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from side_by_side.experts import FIELDS, TASKS

JOBS = FIELDS | TASKS
#: A call is repeated so often, unless that takes longer than a second.
RUNS = 3


def run_side(name: str, side: str) -> None:
    """Runs one side of a job in this process, and saves the result in the current folder."""
    call = getattr(JOBS[name], side)()
    times: list[float] = []
    while len(times) < RUNS and sum(times) < 1:
        began = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - began)
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    np.savez("result.npz", seconds=min(times), answer=np.ravel(answer), kilobytes=kilobytes)


def measure(name: str, side: str, python: str) -> dict[str, Any]:
    # OpenBLAS picks its best kernel by itself.
    settings = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    with tempfile.TemporaryDirectory() as folder:
        command = [python, str(Path(__file__).resolve()), name, "--side", side]
        subprocess.run(command, cwd=folder, env=settings, check=True)
        return dict(np.load(Path(folder, "result.npz")))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=f"any of {', '.join(JOBS)}")
    parser.add_argument(
        "--petsc", default=sys.executable, help="a Python with petsc4py, hypre and SciPy"
    )
    parser.add_argument("--side", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for name in set(arguments.jobs) - JOBS.keys():
        parser.error(f"there is no job {name!r}")
    if arguments.side:
        run_side(arguments.jobs[0], arguments.side)
        return 0

    print("| Job | firstpass, s | MB | Peer | Its time, s | MB | Ratio |\n" + "|---" * 7 + "|")
    ratios, status = {}, 0
    for name in arguments.jobs:
        job = JOBS[name]
        ours = measure(name, "ours", sys.executable)
        theirs = measure(name, "theirs", arguments.petsc if job.peer == "hypre" else sys.executable)
        ratios[name] = float(theirs["seconds"] / ours["seconds"])
        own, other = (
            f"{one['seconds']:.2g} | {one['kilobytes'] // 1000}" for one in (ours, theirs)
        )
        print(f"| `{name}` | {own} | {job.peer} | {other} | {ratios[name]:.2g} |", flush=True)
        if not np.allclose(ours["answer"], theirs["answer"], 3e-6, 3e-6 * job.is_absolute):
            print(f"error: the answers to {name} differ", file=sys.stderr)
            status = 1
    if of_fields := [ratio for name, ratio in ratios.items() if name in FIELDS]:
        print(
            f"\nThe geometric mean over the fields is {statistics.geometric_mean(of_fields):.2g}."
        )
    return status


if __name__ == "__main__":
    sys.exit(main())
