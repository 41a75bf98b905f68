"""Measuring predictions video by video, with their shifts and the human level, through a cache."""

import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from vsbench.api.arrays import Array
from vsbench.api.dataset import Dataset
from vsbench.api.digest import derive_seed, digest
from vsbench.api.errors import VsbenchError, about, explain
from vsbench.api.files import atomic
from vsbench.api.metric import Metric
from vsbench.api.protocol import Protocol
from vsbench.data.inventory import Inventory, progress
from vsbench.evaluation.keyshots import align
from vsbench.evaluation.reference import VideoReference
from vsbench.results.store import predictions_digest

Predictions: TypeAlias = Mapping[str, Array]
Measured: TypeAlias = dict[str, Array]
"""By metric, a row per labelled video: the human level, the value, then the value of each shift."""

CACHE_VERSION = 1
MOST_SHIFTS, FEWEST_SHIFTS, SHIFTS_PER_DATASET = 200, 10, 10_000


class Scorer:
    """One dataset under one protocol. `metrics` maps each metric to a hash of its code."""

    def __init__(
        self,
        dataset: Dataset,
        inventory: Inventory,
        protocol: Protocol | None,
        metrics: Mapping[Metric, str],
        cache: Path | None = None,
    ) -> None:
        protocol = protocol or Protocol()
        self.protocol = dataclasses.replace(
            protocol, reduction=protocol.reduction or dataset.reduction
        )
        self.dataset, self.inventory, self.metrics, self._cache = dataset, inventory, metrics, cache
        self.shifts = min(MOST_SHIFTS, max(FEWEST_SHIFTS, SHIFTS_PER_DATASET // len(dataset.ids)))
        self.key = digest(inventory.timelines, inventory.labels, dataclasses.asdict(self.protocol))

    def under(self, protocol: Protocol, metric: str) -> "Scorer":
        chosen = {known: code for known, code in self.metrics.items() if known.name == metric}
        return Scorer(self.dataset, self.inventory, protocol, chosen, self._cache)

    def labelled(self, predictions: Predictions) -> list[str]:
        return [id for id in predictions if id not in self.inventory.without_summaries]

    def measure(self, jobs: Sequence[Predictions], shifts: bool = True) -> list[Measured]:
        count = self.shifts if shifts else 0
        files = [self._cache_files(job) if shifts else {} for job in jobs]
        results: list[Measured] = [{} for _ in jobs]
        wanted: dict[str, list[tuple[int, int, list[Metric]]]] = defaultdict(list)
        fresh = []
        for index, job in enumerate(jobs):
            ids, missing = self.labelled(job), []
            for metric in self.metrics:
                table = _load(files[index].get(metric.name))
                if table is None:
                    table = np.empty((len(ids), count + 2))
                    missing.append(metric)
                    fresh.append((files[index].get(metric.name), table))
                results[index][metric.name] = table
            for row, id in enumerate(ids if missing else ()):
                wanted[id].append((index, row, missing))

        for id in progress(list(wanted), "Scoring"):
            with about(id):
                video = _VideoScorer(self, id, count)
                for index, row, missing in wanted[id]:
                    for metric in missing:
                        results[index][metric.name][row] = video.row(metric, jobs[index][id])
        for path, table in fresh:
            _save(path, table)
        return results

    def _cache_files(self, job: Predictions) -> dict[str, Path]:
        if self._cache is None:
            return {}
        shared = CACHE_VERSION, self.key, self.shifts, predictions_digest(job)
        return {
            metric.name: self._cache / f"{digest(shared, metric.name, metric.version, source)}.npy"
            for metric, source in self.metrics.items()
        }

    def reference(self, id: str) -> VideoReference:
        labels = self.dataset.labels(id)
        if labels is None or labels.summaries is None:
            raise VsbenchError(f"{self.dataset.name} has no labels for {id}")
        return VideoReference(self.dataset.timeline(id), labels, self.protocol)


class _VideoScorer:
    def __init__(self, scorer: Scorer, id: str, shifts: int) -> None:
        self._by_step = scorer.reference(id)
        self._by_frame: VideoReference | None = None
        # Every job gets the same shifts of a video, so that averaging its repeats is sound.
        self._phases = np.append(0, np.random.default_rng(derive_seed("shifts", id)).random(shifts))
        self._human: dict[str, float] = {}

    def row(self, metric: Metric, given: Array) -> Array:
        scores, timeline = align(given, self._by_step.timeline)
        reference = self._by_step
        if timeline is not reference.timeline:
            reference = self._by_frame = self._by_frame or reference.with_picks(timeline.picks)
        offsets, positions = np.unique(
            (self._phases * len(scores)).astype(np.int64), return_inverse=True
        )
        try:
            if metric.name not in self._human:
                human = metric.human(self._by_step)
                self._human[metric.name] = np.nan if human is None else human
            values = np.asarray(metric.shifted(scores, offsets, reference), float)[positions]
        except Exception as error:
            raise VsbenchError(f"the metric {metric.name} failed: {explain(error)}") from error
        if not np.isfinite(values).all():
            raise VsbenchError(f"the metric {metric.name} is not a finite number")
        return np.append(self._human[metric.name], values)


def _load(path: Path | None) -> Array | None:
    if path:
        with contextlib.suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path, allow_pickle=False))
    return None


def _save(path: Path | None, table: Array) -> None:
    if path:
        with contextlib.suppress(OSError), atomic(path) as partial:  # the folder may be read-only
            np.save(partial, table)
