"""Runs the Python peers: `python -m side_by_side.worker [JOB]`, where a job is a line of JSON.

With a job, it goes once from the file to the answer, and prints the time after its imports.

Otherwise it prints `{}` after its imports, and takes jobs from standard input. It reads each file
once, and forks for each job. The child prints `{"pid": PID}`, prepares, prints `{}`, and then does
the timed work again and again until it is killed, printing the time and the answer of each run. A
peer that does not apply prints `{"skipped": REASON}` instead. Once the child has ended, the parent
prints `{"ended": STATUS}`.
"""

import importlib
import json
import os
import sys
import time
from typing import NoReturn

from .libraries import PREPARE, DoesNotApplyError, Job, Work, load


def say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def measure(work: Work) -> None:
    began = time.perf_counter()
    answer = work()
    say(seconds=time.perf_counter() - began, answer=str(answer))


def repeat(job: Job) -> NoReturn:
    try:
        say(pid=os.getpid())
        work = PREPARE[job.peer](job)
        say()
        while True:
            measure(work)
    except DoesNotApplyError as reason:
        say(skipped=str(reason))
    except Exception as error:  # noqa: BLE001 - whatever a peer raises is its result
        say(failed=str(error) or type(error).__name__)
    finally:
        os._exit(0)


def serve() -> None:
    child = 0
    say()
    for line in sys.stdin:
        # Only now is the last child's number given up, so that a late kill cannot hit another.
        if child:
            os.waitpid(child, 0)
        job = Job(**json.loads(line))
        load(job)
        child = os.fork() or repeat(job)
        end = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        print()
        say(ended=end and end.si_status)


if __name__ == "__main__":
    for module in ("scipy.io", "scipy.linalg", "scipy.sparse.linalg"):
        importlib.import_module(module)
    if sys.argv[1:]:
        only = Job(**json.loads(sys.argv[1]))
        measure(lambda: PREPARE[only.peer](only)())
    else:
        serve()
