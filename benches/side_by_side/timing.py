"""Timing firstpass and its peers, each in a process of its own."""

import json
import math
import os
import resource
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Timer
from typing import IO, Any, Literal

from .plan import Task

# The time that a process has for the work that is not measured: starting and reading its file.
PREPARING_SECONDS = 120.0
# Runs are repeated until they have taken this long together.
REPEAT_SECONDS = 4.0
# An answer that is off by more than this is wrong, as in `firstpass compare`.
WRONG = 1e-3
MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@dataclass(frozen=True)
class Timing:
    status: Literal["ok", "wrong", "stopped", "failed", "skipped"]
    seconds: float = math.inf
    """The best time, or for a run that was stopped the time that it had."""
    answer: str = ""
    error: float = 0.0
    """Relative to the answer of firstpass; for firstpass, the width of its proven bounds."""
    reason: str = ""


def best_of(runs: Iterator[Timing], most: int) -> Timing:
    """The fastest of a few runs, or the failure of the first."""
    done: list[Timing] = []
    for run in runs:
        if run.status != "ok":
            return min(done, key=lambda run: run.seconds, default=run)
        done.append(run)
        if len(done) == most or sum(run.seconds for run in done) > REPEAT_SECONDS:
            break
    return min(done, key=lambda run: run.seconds)


def last_line(text: str, status: int) -> str:
    return text.strip().rpartition("\n")[2] or f"ended with status {status}"


def our_run(program: Path, task: Task, file: Path, limit: float) -> Timing:
    command = [str(program), "solve", str(file), "--json", *(["--exact"] * (task == "exact"))]
    try:
        run = subprocess.run(command, capture_output=True, text=True, timeout=limit, check=False)
    except subprocess.TimeoutExpired:
        return Timing("stopped", limit)
    if run.returncode != 0:
        return Timing("failed", reason=last_line(run.stderr, run.returncode))
    solution = json.loads(run.stdout)
    turns, seconds = solution["expected_turns"], solution["seconds"]
    if task == "load":
        shape = f"{solution['states']} states, {solution['transitions']} transitions"
        return Timing("ok", seconds["read"], shape)
    if task == "exact":
        return Timing("ok", seconds["solve"], turns["exact"])
    width = (turns["upper"] - turns["lower"]) / turns["value"]
    return Timing("ok", seconds["solve"], str(turns["value"]), width)


def time_ours(program: Path, task: Task, file: Path, limit: float, runs: int) -> Timing:
    return best_of((our_run(program, task, file, limit) for _ in range(runs)), runs)


def limit_memory() -> None:
    """Binds every child too: factors that fill in must fail, rather than exhaust the machine."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY * 3 // 4, hard))


def next_message(child: subprocess.Popen[str], limit: float) -> dict[str, Any] | Timing | None:
    """The next line of JSON; a `Timing` if it is not there in time; None if the child has ended."""
    assert child.stdout is not None
    stopped: list[Timing] = []

    def stop() -> None:
        stopped.append(Timing("stopped", limit))
        child.kill()

    timer = Timer(limit, stop)
    timer.start()
    try:
        # Storm logs to standard output.
        line = next((line for line in child.stdout if line.startswith("{")), None)
    finally:
        timer.cancel()
        timer.join()
    return stopped[0] if stopped else None if line is None else json.loads(line)


def peer_runs(child: subprocess.Popen[str], log: IO[str], limit: float) -> Iterator[Timing]:
    """The runs that a peer reports, by the protocol that `worker` describes."""
    message = next_message(child, PREPARING_SECONDS)
    if isinstance(message, Timing):
        yield Timing("failed", reason="could not read the file in time")
    while isinstance(message, dict):
        if "skipped" in message:
            yield Timing("skipped", reason=message["skipped"])
        elif message:
            yield Timing("ok", message["seconds"], message["answer"])
        message = next_message(child, limit)
    status = child.wait()
    log.seek(0)
    yield message or Timing("failed", reason=last_line(log.read(), status))


def time_peer(command: Sequence[str | Path], limit: float, runs: int) -> Timing:
    # These two force a slower kernel on OpenBLAS than it would choose.
    forced = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in forced}
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env=environment,
        ) as child,
    ):
        try:
            return best_of(peer_runs(child, log, limit), runs)
        finally:
            child.kill()


def checked(peer: Timing, ours: Timing, task: Task) -> Timing:
    """`peer` with its error, and marked if it is wrong. Fractions and counts must be equal."""
    if peer.status != "ok" or ours.status != "ok":
        return peer
    if task == "solve":
        error = abs(float(peer.answer) / float(ours.answer) - 1)
    else:
        error = 0.0 if peer.answer == ours.answer else math.inf
    return replace(peer, error=error, status="ok" if error <= WRONG else "wrong")
