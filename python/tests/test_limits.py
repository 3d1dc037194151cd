"""A process that meets a limit of the system gets an exception, and goes on."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the limits are those of Linux")

NEAR_THE_MEMORY_LIMIT = """
import os, resource, sys
import firstpass as fp, numpy as np
from scipy import sparse

states = 300_000
stay = np.random.default_rng(1).uniform(0.1, 0.9, states)
P = sparse.diags_array([np.append(stay, 1), 1 - stay], offsets=[0, 1], format="csr")
walks = np.arange(states).reshape(-1, 100)
jobs = [
    lambda: fp.solve(P),
    lambda: fp.states(P),
    lambda: fp.states(fp.Board("goal = 300000")),
    lambda: fp.solve(walks, layout="paths"),
    lambda: fp.dist(fp.Board("goal = 10"), turns=10**8),
    lambda: fp.explore(0, lambda count: {count + 1: 1}, max_states=states),
]

def leave(megabytes):
    held = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")
    resource.setrlimit(resource.RLIMIT_AS, (held + megabytes * 10**6, -1))

for job in jobs:
    leave(int(sys.argv[1]))
    try:
        job()
    except (fp.LimitError, MemoryError):
        pass
leave(60)
assert fp.solve([[0.75, 0.25], [0, 1]]).expected_turns == 4
"""

WITH_A_FULL_DISK = """
import resource, sys
import firstpass as fp

resource.setrlimit(resource.RLIMIT_FSIZE, (1000, -1))
try:
    fp.report(fp.Board("goal = 2"), sys.argv[1])
except fp.InputError as error:
    print(error)
"""


def run(script, argument):
    words = [sys.executable, "-c", script, str(argument)]
    return subprocess.check_output(words, text=True, timeout=300)


@pytest.mark.parametrize("megabytes_left", [2, 20, 50, 80, 100, 150, 220])
def test_a_process_near_its_memory_limit_goes_on(megabytes_left):
    run(NEAR_THE_MEMORY_LIMIT, megabytes_left)


def test_a_report_is_written_whole_or_not_at_all(tmp_path):
    page = tmp_path / "page.html"
    page.write_text("the old page")
    assert "cannot write" in run(WITH_A_FULL_DISK, page)
    assert page.read_text() == "the old page"
    assert list(tmp_path.iterdir()) == [page]
