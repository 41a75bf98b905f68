"""Measuring predictions video by video, with their shifts and the human level, through a cache."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.cache import Cache
from vsbench._util.digest import derive_seed, digest
from vsbench._util.errors import VsbenchError, about, explain
from vsbench._util.files import listed
from vsbench._util.progress import progress
from vsbench.api.metric import Metric
from vsbench.api.protocol import Protocol
from vsbench.data.formats.predictions import Predictions
from vsbench.data.survey import TIMELINES, Survey
from vsbench.evaluation.keyshots import align
from vsbench.evaluation.reference import FinishedReference, VideoReference

CACHE_VERSION = 2
MOST_SHIFTS, FEWEST_SHIFTS, SHIFTS_PER_DATASET = 200, 10, 10_000
LONG_VIDEO = 50_000  # steps


@dataclass(frozen=True)
class Measurements:
    """One metric, with a row per video. NaN stands where it is undefined."""

    value: Array
    shifted: Array
    """A column for each shift."""
    human: Array

    @classmethod
    def undefined(cls, videos: int, shifts: int) -> "Measurements":
        return cls(*(np.full(shape, np.nan) for shape in (videos, (videos, shifts), videos)))


Measured: TypeAlias = dict[str, Measurements]
"""One job's, by metric. The rows are its labelled videos."""


class Evaluator:
    """One dataset under one protocol. `metrics` maps each metric to a hash of its code."""

    finished = False
    """Whether predictions are 0/1 summaries per frame, and not scores."""
    negative = False
    """Whether some scores are below 0."""

    def __init__(
        self,
        survey: Survey,
        protocol: Protocol | None,
        metrics: Mapping[Metric, str],
        cache: Cache | None = None,
    ) -> None:
        self.survey, self.dataset, self.inventory = survey, survey.dataset, survey.inventory
        self.metrics, self.cache = metrics, cache or Cache()
        protocol = protocol or Protocol()
        reduction = protocol.reduction or self.dataset.reduction
        self.protocol = dataclasses.replace(protocol, reduction=reduction)
        shifts = SHIFTS_PER_DATASET // len(self.dataset.ids)
        self.shifts = min(MOST_SHIFTS, max(FEWEST_SHIFTS, shifts))
        if max(self.inventory.steps.values()) > LONG_VIDEO:
            self.shifts = FEWEST_SHIFTS
        content = self.inventory.content(TIMELINES), survey.labels_content()
        self.key = digest(*content, dataclasses.asdict(self.protocol))

    def under(self, protocol: Protocol, metric: str) -> "Evaluator":
        chosen = {known: code for known, code in self.metrics.items() if known.name == metric}
        other = Evaluator(self.survey, protocol, chosen, self.cache)
        other.finished, other.negative, other.shifts = self.finished, self.negative, self.shifts
        return other

    def takes(self, metric: Metric) -> bool:
        return metric.order_only or not self.negative

    def labelled(self, predictions: Predictions) -> list[str]:
        unlabelled = self.inventory.without("importance")
        return [id for id in predictions if id not in unlabelled]

    def lacks(self, id: str, metric: Metric) -> str | None:
        """The kind of labels that the metric needs and the video does not have."""
        return next((k for k in listed(metric.needs) if id in self.inventory.without(k)), None)

    def measure(self, jobs: Sequence[Predictions], shifts: bool = True) -> list[Measured]:
        count, cache = (self.shifts, self.cache) if shifts else (0, Cache())
        results: list[Measured] = [{} for _ in jobs]
        wanted: dict[str, list[tuple[Predictions, int, Metric, Measurements]]] = defaultdict(list)
        fresh = []
        for job, result in zip(jobs, results, strict=True):
            ids = self.labelled(job)
            for metric, code in self.metrics.items():
                key = CACHE_VERSION, self.key, count, job.digest, metric.name, metric.version, code
                if stored := cache.load(key):
                    result[metric.name] = Measurements(**stored)
                    continue
                table = result[metric.name] = Measurements.undefined(len(ids), count)
                fresh.append((key, table))
                for row, id in enumerate(ids):
                    if self.takes(metric) and not self.lacks(id, metric):
                        wanted[id].append((job, row, metric, table))

        with self.dataset.held():
            for id in progress(list(wanted), "Scoring"):
                with about(id):
                    video = _VideoEvaluator(self.reference(id), count)
                    for job, row, metric, table in wanted[id]:
                        video.fill(table, row, metric, job[id])
        for key, table in fresh:
            cache.save(key, vars(table))
        return results

    def reference(self, id: str) -> VideoReference:
        if (labels := self.survey.labels(id)) is None:
            raise VsbenchError(f"{self.dataset.name} has no labels for {id}")
        kind = FinishedReference if self.finished else VideoReference
        return kind(self.survey.timeline(id), labels, self.protocol)


class _VideoEvaluator:
    def __init__(self, reference: VideoReference, shifts: int) -> None:
        self._by_step = reference
        self._by_frame: VideoReference | None = None
        # Every job gets the same shifts of a video, so that averaging its repeats is sound.
        rng = np.random.default_rng(derive_seed("shifts", reference.timeline.id))
        self._phases = np.append(0, rng.random(shifts))
        self._human: dict[str, float] = {}

    def fill(self, table: Measurements, row: int, metric: Metric, given: Array) -> None:
        scores, timeline = align(given, self._by_step.timeline)
        reference = self._by_step
        if timeline is not reference.timeline:
            reference = self._by_frame = self._by_frame or reference.with_picks(timeline.picks)
        steps = (self._phases * len(scores)).astype(np.int64)
        offsets, positions = np.unique(steps, return_inverse=True)
        try:
            if metric.name not in self._human:
                human = np.asarray(metric.human(self._by_step), float)
                self._human[metric.name] = float(human) if np.isfinite(human) else np.nan
            values = np.asarray(metric.shifted(scores, offsets, reference), float)[positions]
        except Exception as error:
            raise VsbenchError(f"the metric {metric.name} failed: {explain(error)}") from error
        if np.isfinite(values[0]):
            # A shift that is undefined repeats one that is not.
            defined = values[1:][np.isfinite(values[1:])]
            table.shifted[row] = np.resize(defined if len(defined) else values[0], len(values) - 1)
            table.value[row], table.human[row] = values[0], self._human[metric.name]
