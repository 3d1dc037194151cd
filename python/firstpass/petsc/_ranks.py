"""Passing small things between the ranks. Every rank must make each of these calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from petsc4py import PETSc

from .._messages import InputError, LimitError

__all__ = ["RANK", "RANKS", "Doubles", "PETSc", "Vec", "gathered", "together"]

RANK: int = PETSc.COMM_WORLD.rank
RANKS: int = PETSc.COMM_WORLD.size

Doubles: TypeAlias = NDArray[np.float64]
Vec: TypeAlias = Any


def gathered(own: ArrayLike) -> Doubles:
    """The numbers of all ranks, in order."""
    numbers = np.array(own, np.float64).ravel()
    parts = PETSc.Vec().createWithArray(numbers, (len(numbers), None))
    scatter, whole = PETSc.Scatter.toAll(parts)
    scatter.scatter(parts, whole)
    return np.array(whole.array_r)


@contextmanager
def together() -> Iterator[None]:
    """Raise on all ranks the first error that any raises in the block, which must not communicate."""
    report = b""
    try:
        yield
    except (InputError, OSError) as error:
        report = f"2{getattr(error, 'strerror', error)}\0".encode()
    except (LimitError, MemoryError) as error:
        report = f"3{error}\0".encode()
    if first := gathered(list(report)).astype(np.uint8).tobytes().partition(b"\0")[0].decode():
        raise (InputError if first[0] == "2" else LimitError)(first[1:])
