"""Highlight detection: QVHighlights' mAP and HIT@1, and Mr.HiSum's mAP50 and mAP15."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from vsbench._util.arrays import Array
from vsbench.api.hooks import hookimpl
from vsbench.api.metric import Metric, Reference
from vsbench.api.video import Timeline, shots_between
from vsbench.evaluation.keyshots import shot_means
from vsbench.evaluation.reference import rolled

BLOCK_SECONDS = 5


def average_precision(rows: Array, positive: Array, interpolated: bool) -> Array:
    """Annotators by rows of scores, given annotators by steps. 0 where none is positive.

    Plain, it is scikit-learn's. Interpolated, each precision is the highest at that recall or
    more, and each score at which recall rises counts once.
    """
    order = np.argsort(-rows, axis=1)
    ranked = np.take_along_axis(rows, order, axis=1)
    closes_tie = np.ones(rows.shape, bool)
    closes_tie[:, :-1] = ranked[:, :-1] != ranked[:, 1:]
    found = np.cumsum(positive[:, order], axis=2) * closes_tie
    precision = found / np.arange(1, rows.shape[1] + 1)
    weights = np.maximum.accumulate(found, axis=2)
    weights[..., 1:] -= weights[..., :-1]
    if interpolated:
        precision = np.maximum.accumulate(precision[..., ::-1], axis=2)[..., ::-1]
        weights = weights > 0
    return np.asarray((precision * weights).sum(axis=2) / np.maximum(weights.sum(axis=2), 1))


class _Highlight(Metric):
    digits, order_only, on_request = 2, True, True

    @abstractmethod
    def each(self, rows: Array, reference: Reference) -> Array: ...

    def measure(self, scores: Array, reference: Reference) -> float:
        return float(self.each(scores[None], reference)[0])

    def shifted(self, scores: Array, offsets: Array, reference: Reference) -> Array:
        chunks = rolled(scores, offsets, cost=len(reference.annotations))
        return np.concatenate([self.each(rows, reference) for rows in chunks])


class _Graded(_Highlight):
    needs, grade = ("grades",), 4

    @abstractmethod
    def _of(self, rows: Array, positive: Array) -> Array: ...

    def each(self, rows: Array, reference: Reference) -> Array:
        return 100 * self._of(
            rows, reference.annotations[:, reference.timeline.picks] >= self.grade
        )

    def human(self, reference: Reference) -> float | None:
        grades = reference.annotations[:, reference.timeline.picks]
        if len(grades) < 2:
            return None
        others = (np.delete(grades, own, axis=0) >= self.grade for own in range(len(grades)))
        return 100 * float(np.mean(list(map(self._of, grades[:, None], others))))


class MeanAveragePrecision(_Graded):
    """QVHighlights' mAP: how well the scores find the steps graded 4 (Very Good)."""

    name, label = "map", "mAP"

    def _of(self, rows: Array, positive: Array) -> Array:
        return np.asarray(average_precision(rows, positive, interpolated=True).mean(axis=0))


class MapGood(MeanAveragePrecision):
    """The same, for grades from 3 (Good)."""

    name, label, grade = "map_good", "mAP Good", 3


class MapFair(MeanAveragePrecision):
    """The same, for grades from 2 (Fair)."""

    name, label, grade = "map_fair", "mAP Fair", 2


class HitAtOne(_Graded):
    """QVHighlights' HIT@1: whether any annotator graded the highest-scored step 4."""

    name, label = "hit1", "HIT@1"

    def _of(self, rows: Array, positive: Array) -> Array:
        return np.asarray(positive[:, rows.argmax(axis=1)].any(axis=0), float)


class HitGood(HitAtOne):
    """The same, for grades from 3 (Good)."""

    name, label, grade = "hit1_good", "HIT@1 Good", 3


class HitFair(HitAtOne):
    """The same, for grades from 2 (Fair)."""

    name, label, grade = "hit1_fair", "HIT@1 Fair", 2


def _block_means(rows: Array, picks: Array, frame_times: Array) -> Array:
    block = (frame_times[:-1] - frame_times[0] + 1e-6) // BLOCK_SECONDS
    cuts = np.flatnonzero(np.diff(block, prepend=-1, append=-1))
    blocks = Timeline(id="", n_frames=len(block), picks=picks, shots=shots_between(cuts))
    return shot_means(rows - min(rows.min(), 0), blocks)


class _TopBlocks(_Highlight):
    needs = ("importance", "times")
    percent: ClassVar[int]

    def each(self, rows: Array, reference: Reference) -> Array:
        times, mean = reference.frame_times, reference.annotations.mean(axis=0, dtype=float)
        assert times is not None
        [truth] = _block_means(mean[None], np.arange(len(mean)), times)
        positive = np.zeros((1, len(truth)), bool)
        positive[0, np.argsort(-truth, kind="stable")[: len(truth) * self.percent // 100]] = True
        if not positive.any():
            return np.full(len(rows), np.nan)
        scores = _block_means(rows, reference.timeline.picks, times)
        return np.asarray(100 * average_precision(scores, positive, interpolated=False)[0])


class Map50(_TopBlocks):
    """Mr.HiSum's mAP50: how well the scores find the better half of the 5 s blocks."""

    name, label, percent = "map50", "mAP50", 50


class Map15(_TopBlocks):
    """Mr.HiSum's mAP15: how well the scores find the best 15% of the 5 s blocks."""

    name, label, percent = "map15", "mAP15", 15


@hookimpl
def vsbench_metrics() -> list[type[Metric]]:
    return [MeanAveragePrecision, MapGood, MapFair, HitAtOne, HitGood, HitFair, Map50, Map15]
