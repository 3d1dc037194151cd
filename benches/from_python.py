#!/usr/bin/env python3
"""Times `firstpass.solve` on a SciPy matrix of the `local` family, beside `spsolve`.

It needs SciPy and the Python package, built with --release.
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import firstpass as fp
import numpy as np
from scipy import io, sparse
from scipy.sparse.linalg import spsolve

ORDERINGS = ("NATURAL", "COLAMD")


def best(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=5))


def row(name: str, P: Any) -> str:
    live = P.diagonal() < 1
    A = (sparse.eye_array(live.sum()) - P[live][:, live]).tocsc()
    ones, chain = np.ones(A.shape[0]), fp.Chain(P)
    if abs(spsolve(A, ones)[0] / fp.solve(chain).expected_turns.value - 1) > 1e-6:
        sys.exit("the answers differ")
    peer = min(best(partial(spsolve, A, ones, order)) for order in ORDERINGS)
    whole = best(lambda: fp.solve(P))
    times = (best(lambda: fp.Chain(P)), best(lambda: fp.solve(chain)), whole, peer, peer / whole)
    return f"| {name} | " + " | ".join(f"{time:.2g}" for time in times) + " |"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        generate = ["generate", "local", "--size", "1e6", "-o", f"{folder}/local.mtx"]
        subprocess.run([sys.executable, "-m", "firstpass", *generate], check=True)
        P = sparse.csr_array(io.mmread(generate[-1]))
    print(
        "| Chances | Converting, s | Solving, s | Both, s | `spsolve`, s | Ratio |\n|---|---|---|---|---|---|"
    )
    print(row("of a d6", P))
    # A lost turn with a chance of its own in each state.
    stay = np.random.default_rng(1).uniform(0, 0.1, P.shape[0]) * (P.diagonal() < 1)
    print(
        row(
            "different in every row",
            (sparse.diags_array(1 - stay) @ P + sparse.diags_array(stay)).tocsr(),
        )
    )
    P.data *= np.random.default_rng(1).uniform(0.5, 1, P.nnz)
    print(row("all different", (sparse.diags_array(1 / P.sum(axis=1)) @ P).tocsr()))


if __name__ == "__main__":
    main()
