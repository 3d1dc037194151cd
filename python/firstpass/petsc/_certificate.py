"""Proofs from the residual of an approximate solution. docs/bounds.md derives them.

An entry of A in a row of k terms is within 2k + 4 roundings of the file's own numbers, and a product
adds one for each of its terms, in any order. Counting each as the machine epsilon, which is two
units of round-off, covers the terms of higher order and the arithmetic of the proof itself.
"""

import math

import numpy as np

from ._ranks import Doubles, Vec, gathered
from ._system import System

_EPSILON = float(np.finfo(np.float64).eps)
#: Covers underflow, and weights below 1e-300, for each unit of the largest unknown.
_UNDERFLOW = 1e-80


def turns_factors(system: System, turns: Vec) -> tuple[float, float]:
    """Factors (a, b) with a s <= A t <= b s in each row that is no ending, for durations s.

    If a > 0, every walk finishes, and the true turns lie between t / b and t / a. The endings of
    `turns` must be 0.
    """
    image, doubt = _product(system, turns, transposed=False)
    live = ~system.is_ending
    roundings = _EPSILON * (3 * system.row_terms[live] + 8)
    image, doubt, durations = image[live], doubt[live], system.durations[live]
    doubt = roundings * doubt + _UNDERFLOW * turns.norm(3)
    lowest = np.min((image - doubt) / durations * (1 - roundings), initial=math.inf)
    highest = np.max((image + doubt) / durations * (1 + roundings), initial=0)
    lowest, highest = gathered([lowest, highest]).reshape(-1, 2).T
    return float(lowest.min()), float(highest.max())


def visits_error(system: System, visits: Vec, start: Vec) -> float:
    """A bound on the 1-norm of r = start - A^T y, for the `visits` y.

    The chance of an ending differs from its y by the sum of r_i h_i, where each h_i is a chance.
    """
    image, doubt = _product(system, visits, transposed=True)
    of_product = (system.column_terms + 4) * doubt
    # A row of |A| sums to 2 at most.
    of_entries = 2 * (2 * system.row_terms + 4) * abs(visits.array_r)
    own = np.sum(abs(start.array_r - image) + _EPSILON * (of_product + of_entries))
    return float(gathered(own).sum() * (1 + _EPSILON * (system.states + 8)) + _UNDERFLOW)


def _product(system: System, vector: Vec, *, transposed: bool) -> tuple[Doubles, Doubles]:
    """A x, and |A| |x| = 2 |x| - A |x|, since A has a unit diagonal and no other positive entry."""
    multiply = system.matrix.multTranspose if transposed else system.matrix.mult
    sizes = abs(vector.array_r)
    image, of_sizes = system.vector(0), system.vector(0)
    multiply(vector, image)
    multiply(system.vector(sizes), of_sizes)
    return np.array(image.array_r), 2 * sizes - of_sizes.array_r
