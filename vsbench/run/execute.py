"""Doing the jobs that are not done yet, wherever they are to run."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from vsbench.api.errors import VsbenchError, unknown
from vsbench.registry import Registry
from vsbench.results.store import JobFolder, Store
from vsbench.run import clusters
from vsbench.run.job import Job, Settings
from vsbench.run.local import Outcomes, run_locally
from vsbench.run.progress import Progress
from vsbench.training import device as devices

log = logging.getLogger("vsbench")
EXECUTORS = ("local", "dask", "slurm")


@dataclass(frozen=True, kw_only=True)
class Execution:
    """Where and how jobs run."""

    device: str = "auto"
    precision: str = "auto"
    jobs: int | None = None
    """The most jobs at once. None suits the machine."""
    executor: str = "local"
    scheduler: str | None = None
    """A Dask scheduler's address. None starts a local cluster."""
    slurm: Mapping[str, Any] = field(default_factory=dict)
    """Parameters for submitit, such as slurm_partition."""

    def __post_init__(self) -> None:
        if self.executor not in EXECUTORS:
            raise unknown("executor", self.executor, EXECUTORS)
        if self.precision not in devices.PRECISIONS:
            raise unknown("precision", self.precision, devices.PRECISIONS)
        if self.jobs is not None and self.jobs < 1:
            raise VsbenchError("--jobs must be at least 1")
        if self.scheduler and self.executor != "dask":
            raise VsbenchError("--scheduler needs --executor dask")
        if self.slurm and self.executor != "slurm":
            raise VsbenchError("--slurm needs --executor slurm")
        devices.check_device_name(self.device)
        if self.executor != "slurm" and not self.scheduler:  # else the hardware is elsewhere
            if self.device != "auto":
                devices.available_devices(self.device)
            if self.precision == "bfloat16":
                devices.resolve_precision(self.precision, devices.resolve_device(self.device))

    def settings(self, track_epochs: bool = False) -> Settings:
        return Settings(device=self.device, precision=self.precision, track_epochs=track_epochs)

    def start(self, jobs: Sequence[Job], store: Store) -> Outcomes:
        if self.executor == "dask":
            return clusters.run_on_dask(jobs, self.jobs, self.scheduler)
        if self.executor == "slurm":
            return clusters.run_on_slurm(jobs, self.jobs, store.folder / "slurm", self.slurm)
        return run_locally(jobs, self.jobs)


def _why_redone(job: Job) -> str | None:
    if (record := JobFolder(job.folder).record()) is None:
        return None
    if record.source != job.info.source:
        return "their method's code has changed"
    return "their epochs were not tracked" if job.stored() else "their predictions are damaged"


def execute(
    jobs: Sequence[Job],
    execution: Execution,
    store: Store,
    registry: Registry,
    on_done: Callable[[Job], None] = lambda job: None,
) -> str | None:
    """Returns a message if any job failed. `on_done` hears of reused jobs too."""
    jobs = list({job.folder: job for job in jobs}.values())
    missing = []
    for job in jobs:
        if job.is_done():
            on_done(job)
        else:
            missing.append(job)
    if reused := len(jobs) - len(missing):
        log.info("Reusing %d finished job(s) of %d.", reused, len(jobs))
    for reason, count in Counter(filter(None, map(_why_redone, missing))).items():
        log.warning("Redoing %d job(s), since %s.", count, reason)
    if started := sum(JobFolder(job.folder).progress_file.exists() for job in missing):
        log.info("Resuming %d interrupted job(s).", started)
    if not missing:
        return None

    failed = []
    with (
        closing(execution.start(missing, store)) as outcomes,
        closing(Progress(missing)) as progress,
    ):
        for ended in outcomes:
            for job, cause in ended:
                progress.ended(job, cause)
                if cause is None and (record := JobFolder(job.folder).record()):
                    on_done(job)
                    registry.job_finished(record.model_dump(mode="json"), job.folder)
                else:
                    failed.append((job, cause))
            progress.tick()
    if not failed:
        return None
    job, cause = failed[0]
    details = JobFolder(job.folder).error_file
    hint = f". Details are in {details}" if details.exists() else ""
    return f"{len(failed)} of {len(jobs)} jobs failed. The first was {job}: {cause}{hint}"
