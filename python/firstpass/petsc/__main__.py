"""The command line of the distributed solver."""

import argparse
import json
import os
import sys
from pathlib import Path

from .._messages import InputError, LimitError


def _arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="mpiexec -n K python -m firstpass.petsc",
        description="The expected turns and each ending's chance, as JSON with proven bounds.",
        epilog="Options with one dash after FILE go to PETSc, as in -ksp_type gmres -pc_type lu.",
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("file", type=Path, metavar="FILE.mtx", help="a matrix in coordinate form")
    parser.add_argument(
        "--from", dest="start", type=int, default=1, metavar="STATE", help="counted from 1"
    )
    parser.add_argument(
        "--tolerance", type=float, default=1e-6, help="the widest that bounds may be [1e-6]"
    )
    parser.add_argument("--help", action="help", help="print this")
    arguments, others = parser.parse_known_args()
    for other in others[:1] + [other for other in others if other.startswith("--")]:
        if other.startswith("--") or not other.startswith("-"):
            parser.error(f"unrecognized argument: {other}")
    for other in {"-from", "-tolerance"}.intersection(others):
        parser.error(f"{other} takes two dashes")
    if not 0 < arguments.tolerance < 1:
        parser.error("--tolerance needs a number between 0 and 1")
    return arguments, others


def main() -> int:
    """Run on every rank, and give the exit status. Only the first rank prints."""
    arguments, petsc_options = _arguments()
    try:
        import petsc4py
    except ImportError:
        print("error: this needs petsc4py, which conda-forge and Debian have", file=sys.stderr)
        return 2
    # PETSc takes its options when it is first imported.
    petsc4py.init([sys.argv[0], *petsc_options])
    from ._ranks import RANK, PETSc
    from ._solve import solve
    from ._system import System

    status, lines = 0, []
    try:
        system = System(arguments.file)
        lines += [f"warning: {arguments.file}: {warning}" for warning in system.warnings]
        answer = solve(system, arguments.start, arguments.tolerance)
        if RANK == 0:
            print(json.dumps(answer, indent=2))
    except (InputError, LimitError) as error:
        status = 2 if isinstance(error, InputError) else 3
        joint = ", " if str(error).startswith("line ") else ": "
        lines.append(f"error: {arguments.file}{joint}{error}")
    except (PETSc.Error, MemoryError) as error:
        # The others may be waiting for this rank. If it ends without finalizing, mpiexec stops them.
        print(f"error: PETSc failed: {error}", file=sys.stderr, flush=True)
        os._exit(3)
    if RANK == 0:
        sys.stderr.writelines(line + "\n" for line in lines)
        sys.stderr.flush()
    # A rank that exits with a failure makes mpiexec stop the others, so let the first finish.
    PETSc.COMM_WORLD.barrier()
    return status


if __name__ == "__main__":
    sys.exit(main())
