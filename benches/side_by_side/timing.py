"""Timing firstpass and its peers, each in a process of its own."""

import json
import math
import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from threading import Timer
from typing import IO, Any, Literal

from .libraries import Job
from .plan import Row, Task

# The time that a process has for the work that is not measured: starting and reading its file.
PREPARING_SECONDS = 120.0
# Runs are repeated until they have taken this long for each that was asked for.
REPEAT_SECONDS = 0.5
# An answer that is off by more than this is wrong, as in `firstpass compare`.
WRONG = 1e-3
MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
# These two force a slower kernel on OpenBLAS than it would choose.
FORCED = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in FORCED}
ENVIRONMENT["PYTHONPATH"] = str(Path(__file__).resolve().parents[1])
WORKER = ("-m", "side_by_side.worker")


@dataclass(frozen=True)
class Timing:
    status: Literal["ok", "wrong", "stopped", "failed", "skipped"]
    seconds: float = math.inf
    """The best time, or for a run that was stopped the time that it had."""
    answer: str = ""
    error: float = 0.0
    """Relative to the answer of firstpass; for firstpass, the width of its proven bounds."""
    reason: str = ""
    process_seconds: float = 0.0
    """From the start of its process to the end, if the run had one to itself."""


def best_of(runs: Iterator[Timing], most: int) -> Timing:
    """The fastest of a few runs, or the failure of the first."""
    done: list[Timing] = []
    for run in runs:
        if run.status != "ok":
            if not done:
                return run
            break
        done.append(run)
        spent = sum(max(run.seconds, run.process_seconds) for run in done)
        if len(done) == most or spent > most * REPEAT_SECONDS:
            break
    best = min(done, key=lambda run: run.seconds)
    return replace(best, process_seconds=min(run.process_seconds for run in done))


def whole_run(command: Sequence[str | Path], limit: float, read: Callable[[Any], Timing]) -> Timing:
    """One process, whose JSON `read` interprets."""
    began = time.perf_counter()
    try:
        run = subprocess.run(
            command, capture_output=True, text=True, timeout=limit, env=ENVIRONMENT, check=False
        )
    except subprocess.TimeoutExpired:
        return Timing("stopped", limit, process_seconds=limit)
    whole = time.perf_counter() - began
    if run.returncode != 0:
        reason = run.stderr.strip().rpartition("\n")[2] or f"ended with status {run.returncode}"
        return Timing("failed", reason=reason)
    timing = read(json.loads(run.stdout))
    return replace(timing, seconds=min(timing.seconds, whole), process_seconds=whole)


def our_timing(task: Task, output: Any) -> Timing:
    """A command that reports no time is charged with its whole process."""
    seconds = output.get("seconds", {"solve": math.inf})
    match task:
        case "load":
            shape = f"{output['states']} states, {output['transitions']} transitions"
            return Timing("ok", seconds["read"], shape)
        case "csv":
            return Timing("ok", seconds["read"], str(output["transitions"]))
        case "exact":
            return Timing("ok", seconds["solve"], output["expected_turns"]["exact"])
        case "dist":
            moment = sum(turn * chance for turn, chance in enumerate(output["pmf"]))
            return Timing("ok", seconds["solve"], str(moment), output["relative_error"])
        case "steady":
            # The median, since a solver can get the large shares right and all others wrong.
            shares = sorted(output["steady"].values(), key=lambda share: float(share["value"]))
            answer = shares[len(shares) // 2]
        case "within":
            answer = output["within"]["probability"]
        case _:
            answer = output.get("reward", output["expected_turns"])
    width = (answer["upper"] - answer["lower"]) / (answer["value"] or 1)
    return Timing("ok", seconds["solve"], str(answer["value"]), width)


def time_ours(
    program: Path, row: Row, file: Path, limit: float, runs: int, method: str = ""
) -> Timing:
    question = {
        "steady": ["steady"],
        "dist": ["dist", f"--turns={row.turns}"],
        "within": ["solve", f"--within={row.turns}"],
        "exact": ["solve", "--exact"],
    }.get(row.task, ["solve"])
    question += ["--reward=reward"] * (row.modifier == "--reward")
    question += [f"--method={method}"] * bool(method)
    command: Sequence[str | Path] = (program, *question, "--json", str(file))
    each = (whole_run(command, limit, lambda out: our_timing(row.task, out)) for _ in range(runs))
    return best_of(each, runs)


def time_from_file(python: Path, job: Job, limit: float, runs: int) -> Timing:
    command: Sequence[str | Path] = (python, *WORKER, json.dumps(asdict(job)))
    each = (whole_run(command, limit, lambda out: Timing("ok", **out)) for _ in range(runs))
    return best_of(each, runs)


def limit_memory() -> None:
    """Binds every child too: factors that fill in must fail, rather than exhaust the machine."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY * 3 // 4, hard))


def next_message(lines: IO[str], kill: Callable[[], None], limit: float) -> dict[str, Any]:
    """The next line of JSON, or else a message that says why there is none."""
    stopped: dict[str, float] = {}

    def stop() -> None:
        stopped.update(stopped=limit)
        kill()

    timer = Timer(limit, stop)
    timer.start()
    try:
        # Storm logs to standard output, and a kill may cut a line short.
        whole = (line for line in lines if line.startswith("{") and line.endswith("}\n"))
        message: dict[str, Any] = json.loads(next(whole, '{"ended": "unknown"}'))
    finally:
        timer.cancel()
        timer.join()
    return message | stopped


def peer_timing(lines: IO[str], kill: Callable[[], None], limit: float, runs: int) -> Timing:
    """Follows a peer by the protocol that `worker` describes, until it has ended."""
    message = next_message(lines, kill, PREPARING_SECONDS)

    def each() -> Iterator[Timing]:
        nonlocal message
        if "stopped" in message:
            yield Timing("failed", reason="could not read the file in time")
        while message.keys() <= {"seconds", "answer"}:
            if message:
                yield Timing("ok", **message)
            message = next_message(lines, kill, limit)
        if "stopped" in message:
            yield Timing("stopped", limit)
        elif "skipped" in message:
            yield Timing("skipped", reason=message["skipped"])
        else:
            reason = message.get("failed") or f"ended with status {message['ended']}"
            yield Timing("failed", reason=reason)

    try:
        return best_of(each(), runs)
    finally:
        kill()
        while "ended" not in message:
            message = next_message(lines, kill, PREPARING_SECONDS)


def time_program(command: Sequence[str | Path], limit: float, runs: int) -> Timing:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout is not None
        return peer_timing(child.stdout, child.kill, limit, runs)


def start_worker(python: Path) -> subprocess.Popen[str]:
    """Waits for its imports, which would take a core from whatever is timed first."""
    pipe = subprocess.PIPE
    command: Sequence[str | Path] = [python, *WORKER]
    worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=ENVIRONMENT)
    assert worker.stdout is not None
    next_message(worker.stdout, worker.kill, PREPARING_SECONDS)
    return worker


def time_job(worker: subprocess.Popen[str], job: Job, limit: float, runs: int) -> Timing:
    assert worker.stdin is not None and worker.stdout is not None
    print(json.dumps(asdict(job)), file=worker.stdin, flush=True)
    child = next_message(worker.stdout, worker.kill, PREPARING_SECONDS).get("pid")
    if child is None:
        raise OSError(f"{job.peer} could not read {job.path}")
    return peer_timing(worker.stdout, lambda: os.kill(child, signal.SIGKILL), limit, runs)


def checked(peer: Timing, ours: Timing, task: Task) -> Timing:
    """`peer` with its error, and marked if it is wrong. Fractions and counts must be equal."""
    if peer.status != "ok" or ours.status != "ok":
        return peer
    if peer.answer == ours.answer:
        error = 0.0
    elif task in ("exact", "load", "csv") or float(ours.answer) == 0:
        error = math.inf
    else:
        error = abs(float(peer.answer) / float(ours.answer) - 1)
    return replace(peer, error=error, status="ok" if error <= WRONG else "wrong")
