"""Jobs from several fields, each as firstpass does it and as an expert would. Setting up is timed too."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import bicgstab

from . import fields
from .fields import Array, Field

Call = Callable[[], Any]
#: The settings of BoomerAMG that were quickest on these chains.
BOOMER = {"coarsen_type": "HMIS", "interp_type": "ext+i", "P_max": 4, "no_CF": 1} | {
    "relax_type_down": "SOR/Jacobi",
    "relax_type_up": "backward-SOR/Jacobi",
}


@dataclass(frozen=True)
class Job:
    peer: str
    #: Each makes the input, and gives the call to time.
    ours: Callable[[], Call]
    theirs: Callable[[], Call]
    #: Whether the peer's answers are right only to an absolute 1e-6, as its chances are.
    is_absolute: bool = False


def package() -> Any:
    """The peers may run in an interpreter that lacks it."""
    import firstpass

    return firstpass


def hypre(matrix: Any, sides: Array, is_symmetric: bool, tolerance: float, levels: int) -> Array:
    """So many `levels` are coarsened aggressively."""
    from petsc4py import PETSc

    settings = PETSc.Options()
    for name, value in (BOOMER | {"agg_nl": levels}).items():
        settings[f"pc_hypre_boomeramg_{name}"] = value
    solver = PETSc.KSP().create()
    solver.setType("cg" if is_symmetric else "gmres")
    solver.getPC().setType("hypre")
    solver.setTolerances(rtol=tolerance, divtol=1e30)
    solver.setOperators(
        PETSc.Mat().createAIJWithArrays(matrix.shape, (matrix.indptr, matrix.indices, matrix.data))
    )
    solver.setFromOptions()
    found = np.zeros(sides.T.shape)
    for side, x in zip(sides.T.copy(), found, strict=True):
        solver.solve(PETSc.Vec().createWithArray(side), PETSc.Vec().createWithArray(x))
    return found.T


def krylov(matrix: Any, sides: Array, _: bool, tolerance: float) -> Array:
    jacobi = sparse.diags(1 / matrix.diagonal())
    return np.array([bicgstab(matrix, side, rtol=tolerance, M=jacobi)[0] for side in sides.T]).T


def by_peer(field: Field, question: str, solve: Callable[..., Array], renumbers: bool) -> Array:
    live, rows = field.live, field.matrix[: field.live]
    diagonal = rows @ np.ones(rows.shape[1])
    sides = rows[:, live:-1].toarray() if question == "chances" else np.ones((live, 1))
    if question == "steady":
        # What leaks from one state is fed in there again.
        diagonal[field.start] *= 2
        sides = np.eye(live, 1, -field.start)
    matrix = sparse.diags(diagonal) - rows[:, :live]
    matrix = (matrix.T if question == "steady" else matrix).tocsr()
    if field.measure is not None:
        matrix.data *= field.measure.repeat(np.diff(matrix.indptr))
        sides = sides * field.measure[:, None]
    if renumbers:
        order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
        x = solve(matrix[order][:, order].sorted_indices(), sides[order], False)[order.argsort()]
    else:
        x = solve(matrix, sides, field.measure is not None)
    return np.asarray(
        x[field.start] if question == "mean" else x / x.sum() if question == "steady" else x
    )


def by_us(field: Field, question: str) -> Any:
    fp, given = package(), {"start": field.start, "rates": field.rates}
    if question == "steady":
        return fp.steady(field.matrix, **given).shares
    if question == "mean":
        return float(fp.solve(field.matrix, only=["expected_turns"], **given).expected_turns)
    if question == "times":
        return fp.states(field.matrix, only=["expected_turns"], **given).expected_turns[
            : field.live
        ]
    *chances, _ = fp.states(field.matrix, only=["endings"], **given).endings.values()
    return np.column_stack(chances)[: field.live]


def field_job(
    make: Callable[[], Field],
    question: str,
    tolerance: float,
    levels: int | None = 1,
    renumbers: bool = False,
) -> Job:
    """The peer is hypre, or without `levels` SciPy's BiCGSTAB."""
    solve = (
        partial(krylov, tolerance=tolerance)
        if levels is None
        else partial(hypre, tolerance=tolerance, levels=levels)
    )

    def theirs() -> Call:
        if levels is not None:
            hypre(sparse.identity(9, format="csr"), np.ones((9, 1)), True, 0.1, levels)
        return partial(by_peer, make(), question, solve, renumbers)

    peer = "BiCGSTAB" if levels is None else "hypre"
    return Job(
        peer, lambda: partial(by_us, make(), question), theirs, question in ("chances", "steady")
    )


def on(
    make: Callable[[], Any], peer: str, ours: Callable[[Any], Any], theirs: Callable[[Any], Any]
) -> Job:
    return Job(peer, lambda: partial(ours, make()), lambda: partial(theirs, make()))


def mean_times(stack: Array) -> Array:
    live = stack.shape[-1] - 1
    return np.linalg.solve(np.eye(live) - stack[..., :-1, :-1], np.ones(live))[..., 0]


def passage_times(chances: Array) -> Array:
    """By Kemeny and Snell's fundamental matrix."""
    identity = np.eye(len(chances))
    inverse = scipy.linalg.inv(identity - chances + 1 / len(chances))
    return np.asarray((identity + np.diag(inverse) - inverse) / inverse.mean(0))


def uniformized(field: Field, time: float) -> float:
    from scipy.stats import poisson

    leaving = field.matrix @ np.ones(field.matrix.shape[0])
    pace = leaving.max()
    step = (field.matrix.T / pace + sparse.diags(1 - leaving / pace)).tocsr()
    mass = np.eye(1, len(leaving), field.start)[0]
    ended = []
    for _ in range(int(poisson.isf(1e-9, pace * time)) + 1):
        ended.append(mass[-1])
        mass = step @ mass
    return float(poisson.pmf(range(len(ended)), pace * time) @ ended)


def final_sizes() -> Call:
    """A compiled loop, which knows that every step of an SIR epidemic leads to a lower number."""
    import numba

    def flow(starts: Array, targets: Array, rates: Array, mass: Array, live: int) -> Array:
        for state in range(live - 1, -1, -1):
            row = slice(starts[state], starts[state + 1])
            stay = mass[state] / rates[row].sum()
            for entry in range(row.start, row.stop):
                mass[targets[entry]] += stay * rates[entry]
        return mass[live:]

    field, compiled = fields.epidemic(2000, 0), numba.njit(flow)
    arrays = field.matrix.indptr, field.matrix.indices, field.matrix.data
    compiled(*arrays, np.zeros(1), 0)
    return lambda: compiled(*arrays, np.eye(1, field.matrix.shape[0], field.start)[0], field.live)


def our_final_sizes() -> Call:
    field = fields.epidemic(2000, 0)
    ask = partial(package().solve, field.matrix, rates=True, start=field.start, only=["endings"])
    return lambda: [float(chance) for chance in ask().endings.values()]


def edge_list() -> Path:
    import polars

    entries, path = fields.landscape(600).matrix.tocoo(), Path("edges.csv")
    polars.DataFrame({"from": entries.row, "to": entries.col, "p": entries.data}).write_csv(path)
    return path


def is_chain(path: Path) -> bool:
    import polars

    sources, targets, chances = polars.read_csv(path).to_dict().values()
    matrix = sparse.csr_matrix((chances.to_numpy(), (sources.to_numpy(), targets.to_numpy())))
    return np.allclose(matrix.sum(1), 1)


def our_savings(model: Any) -> float:
    utility, rows, states, actions = model
    process = package().Process(rows, {"utility": utility}, states=states, actions=actions)
    return float(package().solve(process, maximize="utility", discount="1/24").optimum)


def their_savings(model: Any) -> float:
    from quantecon.markov import DiscreteDP

    utility, rows, states, actions = model
    problem = DiscreteDP(utility, rows, 0.96, states, actions)
    return float(problem.solve("mpi", epsilon=1e-6, max_iter=10_000).v[0])


def savings(is_risky: bool) -> Job:
    def theirs() -> Call:
        # The first call compiles.
        their_savings(fields.savings(10, is_risky))
        return partial(their_savings, fields.savings(400, is_risky))

    return Job("QuantEcon", lambda: partial(our_savings, fields.savings(400, is_risky)), theirs)


def stacked(states: int) -> Job:
    return on(
        partial(fields.draws, 2000, states),
        "NumPy",
        lambda stack: package().solve_many(stack, only=["expected_turns"]).expected_turns,
        lambda stack: np.concatenate([mean_times(part) for part in np.split(stack, 20)]),
    )


FIELDS = {
    "room": field_job(partial(fields.room, 1000), "times", 1e-7, 0),
    "large-room": field_job(partial(fields.room, 2000), "mean", 1e-6),
    "landscape": field_job(partial(fields.landscape, 800), "chances", 1e-7, 0),
    "web": field_job(partial(fields.web, 1_000_000), "steady", 1e-7, None),
    "wells-2d": field_job(partial(fields.wells, 700, 2, 10, True), "chances", 1e-8),
    "wells-3d": field_job(partial(fields.wells, 64, 3, 8, False), "mean", 1e-5),
    "sirs": field_job(partial(fields.epidemic, 1000, 0.1), "mean", 1e-7),
    "jackson": field_job(partial(fields.jackson, 60), "steady", 1e-7),
    "cell-fates": field_job(partial(fields.cell_fates, 50_000), "chances", 3e-7, renumbers=True),
    "toggle": field_job(partial(fields.toggle, 400), "steady", 1e-8),
    "gyres": field_job(partial(fields.gyres, 600), "times", 1e-8),
    "rock": field_job(partial(fields.rock, 60), "chances", 1e-8, renumbers=True),
    "roads": field_job(partial(fields.roads, 300_000), "mean", 1e-8, renumbers=True),
}
TASKS = {
    "sir": Job("a compiled loop", our_final_sizes, final_sizes, True),
    "one-small": on(
        partial(fields.draws, 2000, 5),
        "NumPy",
        lambda stack: [
            float(solve(one).expected_turns) for solve in [package().solve] for one in stack
        ],
        lambda stack: [mean_times(one) for one in stack],
    ),
    "many-small": stacked(5),
    "many-medium": stacked(100),
    "dense-steady": on(
        partial(fields.dense, 3000, False),
        "LAPACK",
        lambda chances: package().steady(chances).shares,
        lambda chances: np.linalg.solve(np.eye(3000) + 1 - chances.T, np.ones(3000)),
    ),
    "fundamental": on(
        partial(fields.dense, 1000, True),
        "LAPACK",
        lambda chances: package().matrix(chances, "fundamental").rows,
        lambda chances: scipy.linalg.inv(np.eye(999) - chances[:-1, :-1]),
    ),
    "passage": on(
        partial(fields.dense, 1000, False),
        "LAPACK",
        lambda chances: package().matrix(chances, "passage").rows,
        passage_times,
    ),
    "deadline": on(
        partial(fields.epidemic, 400, 0.1),
        "SciPy",
        lambda field: float(
            package()
            .solve(field.matrix, rates=True, start=field.start, within=10, only=["within"])
            .within.probability
        ),
        partial(uniformized, time=10),
    ),
    "savings": savings(is_risky=False),
    "risky-savings": savings(is_risky=True),
    "edge-list": on(edge_list, "polars", lambda path: bool(package().Chain(path)), is_chain),
}
