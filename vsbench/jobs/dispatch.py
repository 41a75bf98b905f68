"""Handing the jobs that are not done yet to an executor, and hearing how they end."""

import logging
import os
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing

from vsbench._util.files import write_text
from vsbench.jobs.execution import Execution
from vsbench.jobs.executors import machine
from vsbench.jobs.executors.dask import run_on_dask
from vsbench.jobs.executors.inline import run_inline
from vsbench.jobs.executors.local import Outcomes, run_locally
from vsbench.jobs.executors.slurm import run_on_slurm
from vsbench.jobs.job import NEVER_RUN, Job, Settings
from vsbench.jobs.progress import Progress
from vsbench.registry import Registry

log = logging.getLogger("vsbench")
MOST_THREADS = 8  # these networks' products are too small to share among more


def settings_for(execution: Execution, track_epochs: bool = False) -> Settings:
    return Settings(
        device=execution.device, precision=execution.precision, track_epochs=track_epochs
    )


def with_all_cores_if_alone(jobs: Sequence[Job], execution: Execution) -> list[Job]:
    """Only if the command has no other job, done or not: an interruption then changes nothing."""
    [first, *others] = jobs
    if others or execution.jobs or execution.executor != "local":
        return list(jobs)
    asked = os.environ.get("OMP_NUM_THREADS", "")
    threads = min(machine.cores(), int(asked) if asked.isdecimal() else MOST_THREADS) or 1
    return [first.with_settings(threads=threads) if first.trains and first.uses_torch else first]


def mark_for_redoing(jobs: Sequence[Job]) -> None:
    """From the start. One that is marked already resumes."""
    for folder in (job.folder for job in jobs):
        if folder.path.exists() and not folder.redo_file.exists():
            write_text(folder.redo_file, uuid.uuid4().hex)


def _start(jobs: Sequence[Job], execution: Execution) -> Outcomes:
    if execution.executor == "dask":
        return run_on_dask(jobs, execution.jobs, execution.scheduler)
    if execution.executor == "slurm":
        return run_on_slurm(jobs, execution.jobs, jobs[0].runs / "slurm", execution.slurm)
    return run_inline(jobs) if execution.executor == "inline" else run_locally(jobs, execution.jobs)


def dispatch(
    jobs: Sequence[Job],
    execution: Execution,
    registry: Registry,
    on_done: Callable[[Job], None] = lambda job: None,
) -> str | None:
    """Returns a message if any job failed. `on_done` hears of reused jobs too."""
    jobs = list({job.id: job for job in jobs}.values())
    missing, reasons = [], Counter[str]()
    for job in jobs:
        if reason := job.why_needed():
            missing.append(job)
            reasons[reason] += 1
        else:
            on_done(job)
    if reused := len(jobs) - len(missing):
        log.info("Reusing %d finished job(s) of %d.", reused, len(jobs))
    del reasons[NEVER_RUN]
    for reason, count in reasons.items():
        log.warning("Redoing %d job(s), since %s.", count, reason)
    if started := sum(job.folder.progress_file.exists() for job in missing):
        log.info("Resuming %d interrupted job(s).", started)
    if not missing:
        return None

    failed = []
    with closing(_start(missing, execution)) as outcomes, closing(Progress(missing)) as progress:
        for ended in outcomes:
            for job, cause in ended:
                progress.ended(job, cause)
                if cause is None and (record := job.record()):
                    on_done(job)
                    stored = record.model_dump(mode="json")
                    registry.call("job_finished", record=stored, folder=job.folder.path)
                else:
                    failed.append((job, cause))
            progress.tick()
    if not failed:
        return None
    job, cause = failed[0]
    details = job.folder.error_file
    hint = f". Details are in {details}" if details.exists() else ""
    return f"{len(failed)} of {len(jobs)} jobs failed. The first was {job}: {cause}{hint}"
