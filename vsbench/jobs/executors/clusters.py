"""Waiting for the tasks of a cluster."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from vsbench.jobs.executors.local import Outcomes
from vsbench.jobs.job import Job

POLL_SECONDS = 0.2


def _outcome(job: Job, result: Callable[[], str | None]) -> str | None:
    try:
        return result()
    except Exception as error:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
        return None if job.record() else f"the cluster lost it: {cause}"


def watch(jobs: Sequence[Job], tasks: Sequence[Any], done: Callable[[Any], bool]) -> Outcomes:
    """Each task's `result()` is that of `supervise`."""
    pending = dict(enumerate(tasks))
    while pending:
        time.sleep(POLL_SECONDS)
        ended = [index for index, task in pending.items() if done(task)]
        yield [(jobs[index], _outcome(jobs[index], pending.pop(index).result)) for index in ended]
