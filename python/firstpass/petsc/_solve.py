"""The two solves: A t = s for the turns from every state, and A^T y = start for the endings."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._messages import InputError, LimitError
from ._certificate import turns_factors, visits_error
from ._ranks import RANK, PETSc, Vec, gathered
from ._system import System

_REFINEMENTS = 3


def solve(system: System, start: int, tolerance: float) -> dict[str, Any]:
    """The keys of `firstpass solve --json` that this answers."""
    if not 1 <= start <= system.states:
        raise InputError(f"--from {start} matches no state; the states are 1-{system.states}")
    endings = gathered(system.first + 1 + np.flatnonzero(system.is_ending)).astype(np.int64)
    if len(endings) == 0:
        raise LimitError("no state is absorbing, so the walk never finishes")
    is_start = np.arange(len(system.durations)) == start - 1 - system.first

    if start in endings:
        turns, chances, error = _quantity(0, 0, 0), (endings == start) * 1.0, 0.0
    else:
        turns = _turns(system, is_start, tolerance)
        chances, error = np.ones(1), 0.0
        if len(endings) > 1:
            visits, error = _visits(system, system.vector(is_start * 1.0), tolerance)
            chances = gathered(visits.array_r[system.is_ending]).clip(0, 1)
    named = zip(endings.tolist(), chances.tolist(), strict=True) if RANK == 0 else ()
    return {
        "states": system.states,
        "start": str(start),
        "expected_turns": turns,
        "endings": {str(state): _chance(chance, error) for state, chance in named},
    }


def _turns(system: System, is_start: Any, tolerance: float) -> dict[str, float]:
    def width(turns: Vec) -> float:
        turns.array[system.is_ending] = 0
        lowest, highest = turns_factors(system, turns)
        return highest / lowest - 1 if lowest > 0 else math.inf

    turns, best = _proven(system.matrix, system.vector(system.durations), width, tolerance)
    if not best <= tolerance:
        raise LimitError(
            "could not prove that every state finishes: some may never, or take over about 1e15"
            " steps, or PETSc's solver did not converge; see -ksp_converged_reason"
            if best == math.inf
            else _too_wide("expected turns", best)
        )
    lowest, highest = turns_factors(system, turns)
    value = float(gathered(turns.array_r[is_start])[0])
    return _quantity(_below(value / highest), value, _above(value / lowest))


def _visits(system: System, start: Vec, tolerance: float) -> tuple[Vec, float]:
    def width(visits: Vec) -> float:
        return 2 * visits_error(system, visits, start)

    visits, best = _proven(system.matrix.transpose(PETSc.Mat()), start, width, tolerance)
    if not best <= tolerance:
        raise LimitError(_too_wide("chances of the endings", best))
    return visits, best / 2


def _too_wide(what: str, width: float) -> str:
    return (
        f"the {what} are proven only to {width:.1e}; try a wider --tolerance,"
        " or another solver such as -ksp_type gmres -pc_type lu"
    )


def _proven(
    matrix: Any, right: Vec, width: Callable[[Vec], float], tolerance: float
) -> tuple[Vec, float]:
    """The solution with the least proven `width`, and that width.

    Incomplete factors are cheap, and suit chains that mix quickly or run one way. Multigrid is for
    those where they stall. PETSc's options replace both.
    """
    multigrid = "hypre" if PETSc.Sys.hasExternalPackage("hypre") else "gamg"
    solvers = [("bcgs", "bjacobi"), ("gmres", multigrid)]
    if PETSc.Options().hasName("pc_type"):
        solvers = solvers[1:]
    best, least = right.duplicate(), math.inf
    for method, preconditioner in solvers:
        solver = PETSc.KSP().create()
        solver.setOperators(matrix)
        solver.setType(method)
        solver.getPC().setType(preconditioner)
        solver.setTolerances(rtol=1e-11, max_it=500)
        solver.setFromOptions()
        # A start that is not sparse keeps BiCGStab from breaking down on a sparse right side.
        solution, residual, step, before = (
            right.duplicate(),
            right.duplicate(),
            right.duplicate(),
            math.inf,
        )
        solution.array[:] = np.random.default_rng(RANK).random(right.local_size) / right.size
        for _ in range(_REFINEMENTS):
            matrix.mult(solution, residual)
            residual.aypx(-1, right)
            solver.solve(residual, step)
            solution.axpy(1, step)
            with np.errstate(all="ignore"):
                now = width(solution)
            if now < least:
                best, least = solution.copy(), now
            if least <= tolerance:
                return best, least
            if not now < before / 10:
                break
            before = now
        solver.destroy()
    return best, least


def _quantity(lower: float, value: float, upper: float) -> dict[str, float]:
    return {"value": min(max(value, lower), upper), "lower": lower, "upper": upper}


def _chance(value: float, error: float) -> dict[str, float]:
    if error == 0:
        return _quantity(value, value, value)
    return _quantity(max(_below(value - error), 0), value, min(_above(value + error), 1))


# One step covers the rounding of the last operation, and one that of printing.
def _below(number: float) -> float:
    return math.nextafter(math.nextafter(number, -math.inf), -math.inf)


def _above(number: float) -> float:
    return math.nextafter(math.nextafter(number, math.inf), math.inf)
