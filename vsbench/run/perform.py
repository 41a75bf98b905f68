"""Doing one job: train, predict, store."""

import dataclasses
import json
import platform
import shutil
import sys
import time
from functools import partial
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from vsbench.api.arrays import Array
from vsbench.api.digest import derive_seed, digest
from vsbench.api.errors import VsbenchError
from vsbench.api.files import write_text
from vsbench.api.method import BaseMethod
from vsbench.api.video import Labels, Video
from vsbench.registry import Registry
from vsbench.results.records import Record
from vsbench.results.store import JobFolder, predictions_digest, write_predictions
from vsbench.run.job import Job
from vsbench.training import fitting
from vsbench.training.device import resolve_device, resolve_precision
from vsbench.training.loop import TrainingContext


def perform(job: Job) -> None:
    job.folder.mkdir(parents=True, exist_ok=True)
    # Another command may be doing the same job. The system frees the lock if that one dies.
    with FileLock(job.folder.with_suffix(".lock")):
        if not job.is_done():
            _Attempt(job).run()


class _Attempt:
    def __init__(self, job: Job) -> None:
        self.job, self.folder = job, JobFolder(job.folder)
        self.registry = Registry(job.plugins)
        self.cls = self.registry.method(job.info.method)
        if self.registry.source("method", job.info.method) != job.info.source:
            raise VsbenchError("its plugin's code is not what it was when the command started")
        self.dataset = self.registry.dataset(job.dataset)
        self.seed = derive_seed(job.seed, job.videos.test)
        self.device, self.precision = "cpu", "float32"
        self.with_torch = fitting.uses_torch(self.cls)
        if self.with_torch:
            import torch

            # Gradients fade along a sequence, and denormals are slow.
            torch.set_flush_denormal(True)
            self.device = resolve_device(job.settings.device)
            if job.trains:
                self.precision = resolve_precision(job.settings.precision, self.device)
        self.epochs_by_loop: dict[int, int] = {}
        # A checkpoint continues only the same code in the same arithmetic.
        kind = digest(
            job.info.source, self.device == "cpu", self.precision, job.settings.track_epochs
        )
        # Work happens aside, so that an earlier result stands until this one is whole.
        self.draft = JobFolder(self.folder.path / f"draft-{kind}")

    def run(self) -> None:
        job, folder = self.job, self.folder
        for other in set(folder.path.glob("draft-*")) - {self.draft.path}:
            shutil.rmtree(other)
        checkpoints = self.draft.path / "checkpoints"
        checkpoints.mkdir(parents=True, exist_ok=True)

        started = time.perf_counter()
        context = partial(TrainingContext, self.seed, self.device, checkpoints, self._after_epoch)
        self.method, ctx = fitting.prepare(self.cls, job.info.options, job.data.n_features, context)
        if job.trains:
            self._fit(ctx)
        fitted = time.perf_counter()
        predictions = self._predict(self.method)
        seconds = {
            "fit": fitted - started + ctx.resumed_seconds,
            "score": time.perf_counter() - fitted,
            "cpu": time.process_time() + ctx.resumed_seconds,
        }

        record = Record(
            **dict(job.info),
            job=folder.path.name,
            dataset=job.data,
            fold=job.fold,
            seed=job.seed,
            predictions=predictions_digest(predictions),
            device=self.device.partition(":")[0],
            hardware=self._hardware(),
            precision=self.precision,
            seconds={phase: round(value, 3) for phase, value in seconds.items()},
            peak_memory_mb=_peak_memory_mb(),
            packages=self._packages(),
            tracked_epochs=job.settings.track_epochs,
        )
        shutil.rmtree(checkpoints)
        folder.replace_with(self.draft, record, predictions)

    def _fit(self, ctx: TrainingContext) -> None:
        from vsbench.training import checkpoints

        places = {id: (self.dataset, id) for id in self.job.videos.train}
        for name, ids in self.job.videos.extra.items():
            places |= {f"{name}/{id}": (self.registry.dataset(name), id) for id in ids}

        def video(key: str) -> Video:
            dataset, id = places[key]
            return (
                dataset.video(id) if key == id else dataclasses.replace(dataset.video(id), id=key)
            )

        def labels(key: str) -> Labels | None:
            dataset, id = places[key]
            return dataset.labels(id)

        fitting.fit(self.method, list(places), video, labels, ctx, self.precision)
        checkpoints.save(self.draft.weights_file, checkpoints.weights_of(self.method))
        write_text(self.draft.history_file, json.dumps(ctx.history))

    def _predict(self, method: BaseMethod) -> dict[str, Array]:
        return {
            id: fitting.predict(method, self.dataset.video(id), self.seed, self.device)
            for id in self.job.videos.test
        }

    def _after_epoch(self, loop: int, epoch: int, epochs: int) -> None:
        if self.job.settings.track_epochs:
            from vsbench.training.checkpoints import copy_of

            # A copy scores the test videos, so that nothing of them can reach the training.
            predictions = self._predict(copy_of(self.method))
            write_predictions(self.draft.epochs_folder / f"{loop:02}-{epoch:06}.npz", predictions)
        self.epochs_by_loop[loop] = epochs
        total = sum(self.epochs_by_loop.values())
        write_text(self.folder.progress_file, json.dumps([total - epochs + epoch + 1, total]))

    def _hardware(self) -> str:
        if not self.with_torch:
            return platform.machine()
        import torch

        if self.device == "cpu":
            return f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
        return str(torch.cuda.get_device_name(self.device))

    def _packages(self) -> dict[str, str]:
        names = ["vsbench", "numpy", *(name for name in ("torch", "numba") if name in sys.modules)]
        plugin = self.registry.entry("method", self.job.info.method).package
        if plugin not in [file.name for file in self.job.plugins]:
            names.append(plugin)
        return {"python": platform.python_version()} | {
            name: metadata.version(name) for name in names
        }


def _peak_memory_mb() -> int | None:
    """Linux only. getrusage would count the memory of the command that started the worker."""
    if sys.platform != "linux":
        return None
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024
