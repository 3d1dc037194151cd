"""The distributed linear system of a chain.

With d_i the weight that leaves state i and s_i the sum of its row, A = I - Q has Q_ij = w_ij / d_i
off the diagonal, and a visit to i lasts s_i / d_i turns. Nothing is subtracted to form them. An
ending has a row of the identity, and lasts 0 turns.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._messages import InputError, LimitError
from ._market import read_part
from ._ranks import Doubles, PETSc, Vec, gathered, together

#: As in `firstpass solve`: how far from 1 a row's sum may be silently, and at all.
_SILENT, _TOLERATED = 1e-9, 0.02 + 1e-12
#: Beside this much that leaves a state, the error of a weight below `TINY` is covered by one rounding.
_LEAST_OUTFLOW = 1e-200
_ENTRIES_AT_ONCE = 1 << 18


class System:
    """The matrix A, and this rank's part of what is known about each state."""

    def __init__(self, path: Path) -> None:
        part = read_part(path)
        self.states = part.states
        self._layout = PETSc.Vec().createMPI(part.states)
        self.first: int = self._layout.owner_range[0]
        self.warnings: list[str] = []
        entries = part.entries
        del part

        totals = self._sums(entries["row"], entries["weight"])
        #: The entries of each row and column in the file, which bound the roundings in their sums.
        self.row_terms = self._sums(entries["row"])
        self.column_terms = self._sums(entries["column"])
        entries = entries[(entries["row"] != entries["column"]) & (entries["weight"] > 0)]
        outflow = self._sums(entries["row"], entries["weight"])
        self._check(totals, outflow)

        self.is_ending = outflow == 0
        outflow[self.is_ending] = 1
        self.durations = np.where(self.is_ending, 0, totals / outflow)
        self.matrix = self._assembled(entries)
        self.matrix.diagonalScale(self.vector(-1 / outflow))
        self.matrix.setDiagonal(self.vector(1))

    def vector(self, own: Doubles | float) -> Vec:
        vector = self._layout.duplicate()
        vector.array[:] = own
        return vector

    def _sums(self, states: NDArray[Any], amounts: Doubles | None = None) -> Doubles:
        """For each state of this rank, the sum of its `amounts` on all ranks, or their count."""
        sums = self.vector(0)
        sums.setValues(states, np.ones(len(states)) if amounts is None else amounts, addv=True)
        sums.assemble()
        return np.array(sums.array_r)

    def _check(self, totals: Doubles, outflow: Doubles) -> None:
        gaps = np.where(totals > 0, abs(totals - 1), 0)
        with together():
            for at in np.flatnonzero(gaps > _TOLERATED):
                state = self.first + at + 1
                raise InputError(f"the row of state {state} sums to {totals[at]:.12g}, not 1")
            for at in np.flatnonzero((outflow > 0) & (outflow < _LEAST_OUTFLOW)):
                state = self.first + at + 1
                raise LimitError(f"state {state} is left with a chance below {_LEAST_OUTFLOW}")
        if rescaled := int(gathered((gaps > _SILENT).sum()).sum()):
            self.warnings.append(f"rows that were rescaled to sum to 1: {rescaled}")

    def _assembled(self, entries: NDArray[Any]) -> Any:
        """The weights, with room for the diagonal. PETSc sends each to the rank of its row."""
        size = self._layout.sizes
        ranges = self._layout.owner_ranges
        owners = [np.searchsorted(ranges, entries[side], "right") for side in ("row", "column")]
        is_near = owners[0] == owners[1]
        del owners
        near, far = (self._sums(entries["row"][kept]) for kept in (is_near, ~is_near))
        room = np.minimum(near + 1, size[0]), np.minimum(far, size[1] - size[0])
        counts = [part.astype(PETSc.IntType) if len(part) else 0 for part in room]
        matrix = PETSc.Mat().createAIJ((size, size), nnz=counts)
        own = np.arange(self.first, self.first + size[0], dtype=PETSc.IntType)[:, None]
        matrix.setValuesRCV(own, own, np.zeros(own.shape), addv=True)
        # In batches, so that little is ever in transit.
        for start in range(0, int(gathered(len(entries)).max()), _ENTRIES_AT_ONCE):
            batch = entries[start : start + _ENTRIES_AT_ONCE, None]
            if len(batch):
                matrix.setValuesRCV(batch["row"], batch["column"], batch["weight"], addv=True)
            matrix.assemble(PETSc.Mat.AssemblyType.FLUSH)
        matrix.assemble()
        return matrix
