"""Placing the same worker on Dask or Slurm."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from vsbench.api.errors import VsbenchError, about, require
from vsbench.run.job import Job
from vsbench.run.local import Outcomes, default_slots
from vsbench.run.process import supervise

log = logging.getLogger("vsbench")
POLL_SECONDS = 0.2
SLURM_DEFAULTS = {"name": "vsbench", "timeout_min": 240, "cpus_per_task": 1, "mem_gb": 8}
MOST_REQUEUES = 20


def _watch(
    jobs: Sequence[Job], futures: Sequence[Any], cancel: Callable[[Any], object]
) -> Outcomes:
    def outcome(job: Job, future: Any) -> str | None:
        try:
            cause: str | None = future.result()
        except Exception as error:
            if job.is_done():
                return None
            return (
                f"the cluster lost it: {type(error).__name__}: {' '.join(str(error).split())[:300]}"
            )
        return cause

    pending = dict(enumerate(futures))
    try:
        while pending:
            time.sleep(POLL_SECONDS)
            ended = [index for index, future in pending.items() if future.done()]
            yield [(jobs[index], outcome(jobs[index], pending.pop(index))) for index in ended]
    finally:
        for future in pending.values():
            cancel(future)


def _dask_task(job: Job) -> str | None:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    # Dask cannot stop a running thread: it only marks the task when its client has gone.
    return supervise(job, cancelled=lambda: task.state == "cancelled")


def run_on_dask(jobs: Sequence[Job], most: int | None, scheduler: str | None) -> Outcomes:
    distributed = require("distributed", "dask")
    if scheduler:
        # Client takes 20 seconds to refuse a malformed address.
        with about(f"--scheduler {scheduler} is not like tcp://HOST:PORT", ValueError, OSError):
            distributed.comm.resolve_address(scheduler)
    with ExitStack() as stack:
        # Dask logs a traceback for a lost scheduler, which the jobs' outcomes already report.
        stack.enter_context(distributed.utils.silence_logging_cmgr(logging.CRITICAL))
        # Threads suffice for a local cluster: each task only waits for its worker process.
        cluster = scheduler or stack.enter_context(
            distributed.LocalCluster(
                n_workers=1,
                threads_per_worker=most or default_slots(jobs),
                processes=False,
                host="127.0.0.1",
                protocol="tcp://",
                dashboard_address="127.0.0.1:0",
                silence_logs=logging.ERROR,
            )
        )
        with about(f"the Dask scheduler {scheduler}", OSError, ValueError):
            client = stack.enter_context(
                distributed.Client(cluster, timeout=10, set_as_default=False)
            )
        if not client.nthreads():
            log.warning("Waiting for workers: start one with `dask worker %s`.", scheduler)
        futures = [
            client.submit(_dask_task, job.model_copy(update={"slot": i}), pure=False, priority=-i)
            for i, job in enumerate(jobs)
        ]
        yield from _watch(jobs, futures, lambda future: future.cancel())


def run_on_slurm(
    jobs: Sequence[Job], most: int | None, logs: Path, options: Mapping[str, Any]
) -> Outcomes:
    submitit = require("submitit", "slurm")

    class Task(submitit.helpers.Checkpointable):  # type: ignore[name-defined, misc]
        """Requeued on a timeout or preemption. The job then resumes from its last epoch."""

        def __call__(self, job: Job) -> str | None:
            # Slurm's warnings reach every process, but are submitit's to answer.
            return supervise(job, ignored_signals=("SIGTERM", "SIGUSR2"))

    parameters = SLURM_DEFAULTS | dict(options)
    cluster = parameters.pop("cluster", "slurm")
    if most and cluster == "slurm":
        parameters["slurm_array_parallelism"] = most
    refusals = (RuntimeError, ValueError, KeyError, AssertionError, OSError)
    with about("Slurm", *refusals):
        executor = submitit.AutoExecutor(
            logs, cluster, slurm_max_num_timeout=MOST_REQUEUES, local_max_num_timeout=MOST_REQUEUES
        )
        try:
            executor.update_parameters(**parameters)
        except NameError as error:
            raise VsbenchError(
                f"{str(error).splitlines()[0]} Give timeout_min, mem_gb, cpus_per_task, "
                "gpus_per_node, or an sbatch option with the prefix slurm_"
            ) from error
        futures = executor.map_array(Task(), jobs)
    yield from _watch(jobs, futures, lambda future: future.cancel(check=False))
