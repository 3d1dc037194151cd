"""One Python peer on one file: `worker.py PEER FILE`.

It prepares its input, prints `{}`, and then does the timed work again and again until it is
stopped, printing the time and the answer of each run as a line of JSON. A peer that does not apply
prints `{"skipped": REASON}` instead. Each peer imports only its own library.
"""

import json
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

Work = Callable[[], object]

# The default tolerance of firstpass and of Storm.
TOLERANCE = 1e-6


class DoesNotApplyError(Exception):
    pass


def equations(path: str) -> tuple[Any, Any]:
    """I - Q by rows, and the vector of ones. The start is the first state."""
    import numpy
    from scipy import io, sparse

    chain = sparse.csr_array(io.mmread(path))
    is_live = numpy.diff(chain.indptr) > (chain.diagonal() != 0)
    steps = chain[is_live][:, is_live]
    size = steps.shape[0]
    return sparse.eye_array(size, format="csr") - steps, numpy.ones(size)


def superlu(ordering: str, path: str) -> Work:
    from scipy.sparse.linalg import spsolve

    matrix, ones = equations(path)
    matrix = matrix.tocsc()
    return lambda: spsolve(matrix, ones, permc_spec=ordering)[0]


def triangular(path: str) -> Work:
    from scipy.sparse import tril
    from scipy.sparse.linalg import spsolve_triangular

    matrix, ones = equations(path)
    if tril(matrix, -1).nnz:
        raise DoesNotApplyError("not triangular")
    unit = bool((matrix.diagonal() == 1).all())
    return lambda: spsolve_triangular(matrix, ones, lower=False, unit_diagonal=unit)[0]


def krylov(path: str) -> Work:
    from scipy.sparse.linalg import bicgstab

    matrix, ones = equations(path)

    def work() -> object:
        turns, status = bicgstab(matrix, ones, rtol=TOLERANCE)
        if status != 0:
            sys.exit("broke down" if status < 0 else "did not converge")
        return turns[0]

    return work


def storm(path: str, *, sound: bool) -> Work:
    import stormpy

    model = stormpy.build_model_from_drn(path)
    endings = sorted(set(model.labeling.get_labels()) - {"init", "deadlock"})
    ended = " | ".join(f'"{ending}"' for ending in endings)
    question = stormpy.parse_property(f'R{{"turns"}}=? [F {ended}]')
    environment = stormpy.environments.default(model) if sound else stormpy.Environment()
    start = model.initial_states[0]
    return lambda: stormpy.model_checking(
        model, question, only_initial_states=True, environment=environment
    ).get_value(start)


def storm_load(path: str) -> Work:
    import stormpy

    def work() -> object:
        model = stormpy.build_model_from_drn(path)
        return f"{model.nr_states} states, {model.nr_transitions} transitions"

    return work


def rational(path: str) -> Work:
    """The file holds a d6 board, so each entry stands for a number of sixths."""
    from flint import fmpq, fmpq_mat

    entries = equations(path)[0].tocoo()
    size = entries.shape[0]
    matrix, ones = fmpq_mat(size, size), fmpq_mat(size, 1, [1] * size)
    for row, column, value in zip(entries.row, entries.col, entries.data, strict=True):
        sixths = Fraction(value).limit_denominator(6)
        matrix[int(row), int(column)] = fmpq(sixths.numerator, sixths.denominator)
    return lambda: matrix.solve(ones)[0, 0]


PREPARE: dict[str, Callable[[str], Work]] = {
    "scipy-triangular": triangular,
    "scipy-colamd": partial(superlu, "COLAMD"),
    "scipy-natural": partial(superlu, "NATURAL"),
    "scipy-mmd-at-plus-a": partial(superlu, "MMD_AT_PLUS_A"),
    "scipy-mmd-ata": partial(superlu, "MMD_ATA"),
    "scipy-bicgstab": krylov,
    "storm-default": partial(storm, sound=True),
    "storm-unsound": partial(storm, sound=False),
    "storm-load": storm_load,
    "flint": rational,
}


def say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def main(peer: str, path: str) -> None:
    try:
        work = PREPARE[peer](path)
    except DoesNotApplyError as reason:
        say(skipped=str(reason))
        return
    say()
    while True:
        began = time.perf_counter()
        answer = work()
        say(seconds=time.perf_counter() - began, answer=str(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
