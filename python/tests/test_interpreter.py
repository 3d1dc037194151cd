"""Solving leaves the interpreter free."""

import multiprocessing
import signal
import threading

import firstpass as fp
import pytest


def test_another_thread_runs_and_interrupts():
    # Simulating this would take years, so only the signal can end it.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        fp.compare("examples/back-to-start.toml", within=10**9, seconds=1e6)
    assert fp.solve(fp.Board("goal = 1")).expected_turns.value == 1


def turns(goal):
    return fp.solve(fp.Board(f"goal = {goal}\ndie = [1]"), method="direct").expected_turns.value


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_solves():
    assert turns(300_000) == 300_000
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(turns, [200_000]) == 200_000


def test_one_thread_reads_a_file():
    assert fp.solve(
        "examples/cohort.csv", reward="cost", threads=1
    ).expected_turns.value == pytest.approx(12.5)
