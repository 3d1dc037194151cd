"""Running one row after another: which peers are tried, on what file, and for how long."""

import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import programs, tables, timing
from .libraries import Job
from .plan import FAER, Peer, Row
from .tables import Comparison
from .timing import Timing

# A run has lost once it is behind by this factor or by the margin, though not before the floor.
LOST_FACTOR = 3.0
MARGIN_SECONDS = 1.0
FLOOR_SECONDS = 0.2
# The floor for a run whose time is wanted although it loses.
SHOWN_SECONDS = 3.0


@dataclass(frozen=True)
class Contest:
    firstpass: Path
    python: Path
    faer: Path | None
    worker: subprocess.Popen[str]
    folder: Path
    limit: float
    runs: int
    seed: int
    is_patient: bool
    methods: tuple[str, ...]
    done: dict[str, Comparison] = field(default_factory=dict)

    def file(self, row: Row, extension: str) -> Path:
        """A Matrix Market file holds no reward, so that of a row with one is the plain file."""
        is_plain = not row.modifier or (row.modifier, extension) == ("--reward", "mtx")
        flags = [] if is_plain else [row.modifier]
        path = self.folder / f"{row.family}-{row.size}{''.join(flags)}.{extension}"
        if not path.exists():
            member = (row.family, f"--size={row.size}", f"--seed={self.seed}", *flags)
            programs.output_of(self.firstpass, "generate", *member, "--output", path)
        return path

    def compare(self, row: Row) -> None:
        file = self.file(row, "tra" if row.modifier == "--reward" else row.ours)
        plain = self.done.get(row.family)
        if row.task == "file" and plain:
            ours = plain.ours
        else:
            ours = timing.time_ours(self.firstpass, row, file, self.limit, self.runs)
        if row.task == "file":
            ours = replace(ours, seconds=ours.process_seconds)
        print(f"{row.name}: firstpass: {tables.describe(ours)}", file=sys.stderr)
        comparison = self.done[row.name] = Comparison(row, ours, {})

        for method in self.methods if row.task in ("solve", "steady") else ():
            # The limit is on the whole process, but the time shown leaves out reading.
            reading = max(0.0, ours.process_seconds - ours.seconds)
            limit = self.cut(ours.seconds, SHOWN_SECONDS)
            run = timing.time_ours(self.firstpass, row, file, reading + limit, self.runs, method)
            run = replace(run, seconds=limit) if run.status == "stopped" else run
            comparison.methods[method] = timing.checked(run, ours, row.task)

        # A reward's file follows that of the turns.
        rewards = str(file.with_name(f"{file.stem}2.srew")) if row.modifier == "--reward" else ""
        for tried, peer in enumerate(ranked(row, plain)):
            rival = comparison.rival()
            if row.finalists and tried >= row.finalists and rival:
                break
            floor = FLOOR_SECONDS if peer.is_rival else SHOWN_SECONDS
            limit = self.cut(rival[1].seconds, floor) if rival else self.limit
            job = Job(peer.name, row.task, str(self.file(row, peer.reads)), row.turns, rewards)
            run = comparison.peers[peer] = timing.checked(self.time(job, limit), ours, row.task)
            print(f"{row.name}: {peer.name}: {tables.describe(run)}", file=sys.stderr)

    def time(self, job: Job, limit: float) -> Timing:
        if job.task == "file":
            return timing.time_from_file(self.python, job, limit, self.runs)
        if self.faer and job.peer == FAER.name:
            return timing.time_program([self.faer, job.path], limit, self.runs)
        return timing.time_job(self.worker, job, limit, self.runs)

    def cut(self, best: float, floor: float) -> float:
        """The time for a run that competes with `best`."""
        lost = max(floor, min(LOST_FACTOR * best, best + MARGIN_SECONDS))
        return self.limit if self.is_patient else min(self.limit, lost)


def ranked(row: Row, plain: Comparison | None) -> list[Peer]:
    """The peers of `row`, the best on its plain row first if it has finalists."""

    def rank(peer: Peer) -> tuple[int, float]:
        run = plain.peers.get(peer) if plain and row.finalists else None
        if run is None or run.status == "stopped":
            return 1, 0.0
        return (0 if run.status == "ok" else 2), run.seconds

    return sorted(row.peers, key=rank)
