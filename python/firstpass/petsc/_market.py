"""Reading one rank's part of a Matrix Market file: the lines that begin in its share of the bytes."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .._messages import InputError, LimitError
from ._ranks import RANK, RANKS, PETSc, gathered, together

#: A smaller weight that is not 0 is read as this, so that no transition is lost.
TINY = 1e-300
#: A negative weight down to this is round-off, and is read as 0.
ROUND_OFF = 1e-12
_BLOCK_BYTES = 1 << 20
_BANNER = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*%%matrixmarket\s+matrix\s+coordinate\s+(?:real|double|integer)"
    rb"\s+(general|symmetric)\s*",
    re.IGNORECASE,
)
_NOT_ZERO = re.compile(rb"\+?[0.]*[1-9]")
_ENTRY = np.dtype([("row", PETSc.IntType), ("column", PETSc.IntType), ("weight", np.float64)])


@dataclass
class Part:
    """Some entries of a matrix over so many `states`, which are numbered from 0."""

    states: int
    entries: NDArray[Any]


class _BadLine(Exception):
    """The position of a line in its block, and what is wrong with it."""


def read_part(path: Path) -> Part:
    with together():
        file = path.open("rb")
    with file:
        with together():
            states, claimed, is_symmetric, header_lines = _header(file)
            blocks, lines, fault = _blocks(file, path.stat().st_size, states)
        before = header_lines + int(gathered(lines)[:RANK].sum())
    with together():
        if fault:
            raise InputError(f"line {before + lines + 1}: {fault}")
    entries = np.concatenate([np.empty(0, _ENTRY), *blocks])
    if (found := int(gathered(len(entries)).sum())) != claimed:
        raise InputError(f"the header gives {claimed} entries, but there are {found}")
    if is_symmetric:
        below, above = entries["row"] > entries["column"], entries["row"] < entries["column"]
        if gathered([below.any(), above.any()]).reshape(-1, 2).any(axis=0).all():
            raise InputError("a symmetric matrix gives one triangle, but this has entries in both")
        mirrored = entries[below | above]
        mirrored["row"], mirrored["column"] = mirrored["column"].copy(), mirrored["row"].copy()
        entries = np.concatenate([entries, mirrored])
    return Part(states, entries)


def _header(file: BinaryIO) -> tuple[int, int, bool, int]:
    """The states, the entries, whether one triangle stands for both, and the lines that this took."""
    banner = _BANNER.fullmatch(file.readline(1000))
    if not banner:
        raise InputError(
            'line 1: expected "%%MatrixMarket matrix coordinate real general", in a file that is'
            " not compressed"
        )
    for number, line in enumerate(iter(file.readline, b""), 2):
        sizes = line.partition(b"%")[0].split()
        if not sizes:
            continue
        if len(sizes) != 3 or not all(size.isdigit() and len(size) < 20 for size in sizes):
            raise InputError(f"line {number}: expected the sizes ROWS COLUMNS ENTRIES")
        rows, columns, entries = map(int, sizes)
        if rows != columns or rows == 0:
            raise InputError(f"line {number}: the matrix is {rows} by {columns}, not square")
        if rows > 2 * entries + 4096:
            raise InputError(f"line {number}: {entries} entries cannot join {rows} states")
        if rows > np.iinfo(PETSc.IntType).max:
            raise LimitError(f"{rows} states need a PETSc that is built with 64-bit indices")
        return rows, entries, banner[1].lower() == b"symmetric", number
    raise InputError("the file ends before the line of sizes")


def _blocks(file: BinaryIO, size: int, states: int) -> tuple[list[NDArray[Any]], int, str]:
    """This rank's entries and the count of their lines, up to the first fault if there is one."""
    body = file.tell()
    first, end = (body + (size - body) * rank // RANKS for rank in (RANK, RANK + 1))
    file.seek(first - 1)
    file.readline()
    blocks, count = [], 0
    while (left := end - file.tell()) > 0:
        # A line that begins in this share is read to its end.
        text = file.read(min(left, _BLOCK_BYTES) - 1) + file.readline()
        lines = text.removesuffix(b"\n").split(b"\n")
        try:
            blocks.append(_entries(lines, states))
        except _BadLine as bad:
            return blocks, count + bad.args[0], bad.args[1]
        count += len(lines)
    return blocks, count, ""


def _entries(lines: list[bytes], states: int) -> NDArray[Any]:
    kept = [at for at, line in enumerate(lines) if line.lstrip()[:1] not in b"%"]
    if not kept:
        return np.empty(0, _ENTRY)
    try:
        entries = np.loadtxt([lines[at] for at in kept], _ENTRY, comments=None, ndmin=1)
    except ValueError:
        raise _unreadable(lines, kept) from None
    entries["row"] -= 1
    entries["column"] -= 1
    rows, columns, weights = entries["row"], entries["column"], entries["weight"]
    is_outside = (np.minimum(rows, columns) < 0) | (np.maximum(rows, columns) >= states)
    for at in np.flatnonzero(is_outside):
        raise _BadLine(kept[at], f"the states are numbered from 1 to {states}")
    for at in np.flatnonzero(~((weights >= -ROUND_OFF) & (weights < 2))):
        raise _BadLine(kept[at], f"{weights[at]} is no probability")
    for at in np.flatnonzero(weights < TINY):
        weights[at] = TINY if _NOT_ZERO.match(lines[kept[at]].split()[2]) else 0
    return entries


def _unreadable(lines: list[bytes], kept: list[int]) -> _BadLine:
    """The first line that is no entry, by bisection."""
    while len(kept) > 1:
        half = len(kept) // 2
        try:
            np.loadtxt([lines[at] for at in kept[:half]], _ENTRY, comments=None)
            kept = kept[half:]
        except ValueError:
            kept = kept[:half]
    shown = lines[kept[0]].strip()[:48].decode(errors="replace").replace("\0", "")
    return _BadLine(kept[0], f'expected ROW COLUMN VALUE, not "{shown}"')
