"""The distributed solver, on two ranks of this machine. It needs petsc4py and Open MPI."""

import importlib.util
import json
import os
import subprocess
import sys
from fractions import Fraction

import pytest

if not os.environ.get("FIRSTPASS_REQUIRE_PETSC") and not importlib.util.find_spec("petsc4py"):
    pytest.skip("petsc4py is not installed", allow_module_level=True)

BANNER = "%%MatrixMarket matrix coordinate real general"


@pytest.fixture
def run(tmp_path):
    def run(states, entries, *words, ranks=2):
        lines = [BANNER, "% a remark", f"{states} {states} {len(entries)}", *entries]
        (tmp_path / "chain.mtx").write_text("\r\n".join(lines))
        launch = f"mpiexec -n {ranks} --oversubscribe --allow-run-as-root --mca pml ob1 --mca btl self,sm"
        program = [sys.executable, "-m", "firstpass.petsc", "chain.mtx", *words]
        return subprocess.run(
            [*launch.split(), *program],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

    return run


def assert_encloses(quantity, truth):
    assert Fraction(quantity["lower"]) <= truth <= Fraction(quantity["upper"])
    assert quantity["upper"] - quantity["lower"] <= 1e-6 * max(truth, 1)


@pytest.mark.parametrize("options", ["", "-ksp_type gmres -pc_type asm"])
def test_the_gamblers_ruin(run, options):
    # From k of n with odds r = q / p, it wins with chance (1 - r^k) / (1 - r^n).
    n, k, p, q = 300, 40, Fraction("0.36"), Fraction("0.34")
    moves = [(1, "0.36"), (0, "0.3"), (-1, "0.17"), (-1, "0.17")]
    entries = [f"{at} {at + step} {chance}" for step, chance in moves for at in range(2, n + 1)]
    answer = json.loads(run(n + 1, entries, "--from", str(k + 1), *options.split()).stdout)
    wins = (1 - (q / p) ** k) / (1 - (q / p) ** n)
    assert_encloses(answer["expected_turns"], (n * wins - k) / (p - q))
    assert_encloses(answer["endings"][str(n + 1)], wins)
    assert_encloses(answer["endings"]["1"], 1 - wins)


def test_a_rare_exit_is_not_lost_to_subtraction_on_more_ranks_than_states(run):
    answer = json.loads(run(2, ["1 1 1", "1 2 1e-30"], ranks=3).stdout)
    assert_encloses(answer["expected_turns"], 10**30 + 1)


@pytest.mark.parametrize(
    ("entries", "status", "said"),
    [
        (["1 2 0.5", "1 4 0.5", "2 3 1", "3 2 1"], 3, "could not prove that every state finishes"),
        (["1 4 1", "1 2 1e-400", "2 3 1", "3 2 1"], 3, "could not prove that every state finishes"),
        (["1 1 1", "1 2 1e-400"], 3, "state 1 is left with a chance below"),
        (["1 2 1", "2 3 1", "3 4 1", "4 4 x"], 2, 'line 7: expected ROW COLUMN VALUE, not "4 4 x"'),
        (["1 2 1", "2 3 1", "3 5 1"], 2, "line 6: the states are numbered from 1 to 4"),
        (["1 2 1", "3 4 0.5"], 2, "the row of state 3 sums to 0.5"),
    ],
)
def test_what_is_not_proven_is_refused(run, entries, status, said):
    done = run(4, entries)
    assert (done.returncode, done.stdout, done.stderr.count(said)) == (status, "", 1), done.stderr
