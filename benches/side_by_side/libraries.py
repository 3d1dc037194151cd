"""The Python peers. Each prepares its input and gives the work that is timed.

A library is imported only by the peers that use it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

Work = Callable[[], object]

# The default tolerance of firstpass and of Storm.
TOLERANCE = 1e-6
MOST_DENSE_STATES = 5000


class DoesNotApplyError(Exception):
    pass


@dataclass(frozen=True)
class Job:
    peer: str
    task: str
    path: str
    turns: int
    rewards: str
    """A `.srew` file whose total is wanted in place of the turns, if any."""


@dataclass(frozen=True)
class Equations:
    matrix: Any
    right: Any
    answer: Callable[[Any], object]


@lru_cache(maxsize=1)
def read_chain(path: str) -> tuple[Any, Any]:
    """The matrix by rows, and whether each state leads to another. The start is the first."""
    import numpy
    from scipy import io, sparse

    chain = sparse.csr_array(io.mmread(path))
    return chain, numpy.diff(chain.indptr) > (chain.diagonal() != 0)


@lru_cache(maxsize=1)
def equations(path: str, rewards: str) -> Equations:
    """For the total from the start; or, if nothing ends the walk, for the median long-run share."""
    import numpy
    from scipy import sparse

    chain, is_live = read_chain(path)
    size = int(is_live.sum())
    if size == len(is_live):
        # The unknowns are the other shares, relative to that of the start.
        matrix = (sparse.eye_array(size - 1) - chain[1:, 1:].T).tocsr()
        inflow, middle = chain[:1, 1:].toarray()[0], size // 2
        return Equations(
            matrix,
            inflow,
            lambda x: numpy.partition(numpy.append(x, 1), middle)[middle] / (1 + x.sum()),
        )
    amounts: Any = numpy.ones(len(is_live))
    if rewards:
        lines = [line for line in Path(rewards).read_text().splitlines() if line[0] != "#"]
        states, earned = numpy.loadtxt(lines[1:], unpack=True)
        amounts = numpy.bincount(states.astype(int), earned, len(is_live))
    steps = chain[:size, :size] if is_live[:size].all() else chain[is_live][:, is_live]
    return Equations(sparse.eye_array(size, format="csr") - steps, amounts[is_live], lambda x: x[0])


@lru_cache(maxsize=1)
def storm_model(path: str) -> Any:
    import stormpy

    return stormpy.build_model_from_drn(path)


def load(job: Job) -> None:
    """Reads what the peers of one file have in common."""
    if job.path.endswith(".mtx"):
        equations(job.path, job.rewards)
    elif job.task == "solve":
        storm_model(job.path)


def superlu(ordering: str, job: Job) -> Work:
    from scipy.sparse.linalg import spsolve

    system = equations(job.path, job.rewards)
    matrix = system.matrix.tocsc()
    return lambda: system.answer(spsolve(matrix, system.right, permc_spec=ordering))


def triangular(job: Job) -> Work:
    import numpy
    from scipy.sparse.linalg import spsolve_triangular

    system = equations(job.path, job.rewards)
    matrix = system.matrix
    matrix.sort_indices()
    if (matrix.indices[matrix.indptr[:-1]] < numpy.arange(matrix.shape[0])).any():
        raise DoesNotApplyError("not triangular")
    unit = bool((matrix.data[matrix.indptr[:-1]] == 1).all())
    return lambda: system.answer(
        spsolve_triangular(matrix, system.right, lower=False, unit_diagonal=unit)
    )


def lapack(job: Job) -> Work:
    from scipy.linalg import solve

    system = equations(job.path, job.rewards)
    if len(system.right) > MOST_DENSE_STATES:
        raise DoesNotApplyError("too large")
    return lambda: system.answer(solve(system.matrix.toarray(), system.right))


def krylov(method: str, job: Job, **options: int) -> Work:
    from scipy.sparse import linalg

    system, solve = equations(job.path, job.rewards), getattr(linalg, method)

    def work() -> object:
        solution, status = solve(system.matrix, system.right, rtol=TOLERANCE, **options)
        if status != 0:
            raise ArithmeticError("broke down" if status < 0 else "did not converge")
        return system.answer(solution)

    return work


def product(job: Job) -> Work:
    """The chance to finish in time; for `dist`, the sum of each turn times its chance."""
    import numpy

    chain, is_live = read_chain(job.path)
    step, endings = chain.T.tocsr(), numpy.flatnonzero(~is_live)

    def work() -> object:
        chances, finished = numpy.zeros(len(is_live)), [0.0]
        chances[0] = 1
        for _ in range(job.turns):
            chances = step @ chances
            if job.task == "dist":
                finished.append(chances[endings].sum())
        if job.task == "dist":
            return numpy.diff(finished) @ numpy.arange(1, job.turns + 1)
        return chances[endings].sum()

    return work


def edge_list(job: Job, *, missing: tuple[str, ...]) -> Work:
    """With the one name that is no number read as `missing`, the columns stay numeric."""
    from pandas import read_csv

    return lambda: len(read_csv(job.path, na_values=missing))


def storm(job: Job, *, sound: bool) -> Work:
    import stormpy

    model = storm_model(job.path)
    endings = sorted(set(model.labeling.get_labels()) - {"init", "deadlock"})
    ended = " | ".join(f'"{ending}"' for ending in endings)
    question = stormpy.parse_property(f'R{{"turns"}}=? [F {ended}]')
    environment = stormpy.environments.default(model) if sound else stormpy.Environment()
    start = model.initial_states[0]
    return lambda: stormpy.model_checking(
        model, question, only_initial_states=True, environment=environment
    ).get_value(start)


def storm_load(job: Job) -> Work:
    import stormpy

    def work() -> object:
        model = stormpy.build_model_from_drn(job.path)
        return f"{model.nr_states} states, {model.nr_transitions} transitions"

    return work


def rational(job: Job) -> Work:
    """The file holds a d6 board, so each entry stands for a number of sixths."""
    from flint import fmpq, fmpq_mat

    entries = equations(job.path, job.rewards).matrix.tocoo()
    size = entries.shape[0]
    matrix, ones = fmpq_mat(size, size), fmpq_mat(size, 1, [1] * size)
    for row, column, value in zip(entries.row, entries.col, entries.data, strict=True):
        sixths = Fraction(value).limit_denominator(6)
        matrix[int(row), int(column)] = fmpq(sixths.numerator, sixths.denominator)
    return lambda: matrix.solve(ones)[0, 0]


PREPARE: dict[str, Callable[[Job], Work]] = {
    "scipy-triangular": triangular,
    "scipy-dense": lapack,
    "scipy-colamd": partial(superlu, "COLAMD"),
    "scipy-natural": partial(superlu, "NATURAL"),
    "scipy-mmd-at-plus-a": partial(superlu, "MMD_AT_PLUS_A"),
    "scipy-mmd-ata": partial(superlu, "MMD_ATA"),
    "scipy-bicgstab": partial(krylov, "bicgstab"),
    "scipy-gmres": partial(krylov, "gmres", restart=150),
    "scipy-product": product,
    "pandas": partial(edge_list, missing=()),
    "pandas-numeric": partial(edge_list, missing=("exit",)),
    "storm-default": partial(storm, sound=True),
    "storm-unsound": partial(storm, sound=False),
    "storm-load": storm_load,
    "flint": rational,
}
