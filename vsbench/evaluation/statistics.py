"""Intervals and tests. Videos vary, and so do the models that different jobs train."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vsbench._util.arrays import Array

ALPHA = 0.05
DRAWS = 1999
ROUNDING_ERROR = 1e-9
VIDEOS_PER_CHUNK = 500


@dataclass(frozen=True)
class Sample:
    """A value for each video in each job that tested it."""

    values: Array
    weights: Array
    """In the mean, up to a factor."""
    units: Array
    """The number of each value's video, or of its group of videos."""
    models: Array | None = None
    """The number of each value's fold or seed, if each has a model of its own."""

    @classmethod
    def of_videos(cls, values: Array) -> "Sample":
        return cls(values, np.ones(len(values)), np.arange(len(values)))

    def where(self, kept: Array) -> "Sample":
        models = None if self.models is None else self.models[kept]
        return Sample(self.values[kept], self.weights[kept], self.units[kept], models)

    def minus(self, others: Array) -> "Sample":
        """Without the values that `others` has NaN for."""
        changes = self.values - others
        # Equal values that were summed in another order must not count as a steady gain.
        changes[np.abs(changes) <= ROUNDING_ERROR] = 0
        return replace(self, values=changes).where(~np.isnan(changes))

    @cached_property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    def _variance(self, clusters: Array) -> tuple[float, int]:
        """Of the mean, if values are alike only within clusters, and its degrees of freedom."""
        residuals = self.weights * (self.values - self.mean) / self.weights.sum()
        sums = np.bincount(np.unique(clusters, return_inverse=True)[1], residuals)
        return float(sums @ sums) * len(sums) / max(len(sums) - 1, 1), len(sums) - 1

    @cached_property
    def errors(self) -> list[tuple[float, float]]:
        """Standard errors with their degrees of freedom: over videos, and over models too.

        A claim must hold under both, since a few models can agree by luck. The second clusters
        two ways (Cameron, Gelbach and Miller, 2011), with Satterthwaite's degrees of freedom.
        """
        of_videos, videos = self._variance(self.units)
        found = [(of_videos**0.5, float(videos))] if videos else []
        if found and self.models is not None:
            of_models, models = self._variance(self.models)
            of_cells, _ = self._variance(self.units * (self.models.max() + 1) + self.models)
            shared = max(of_videos - of_cells, 0)
            if models and (total := of_models + shared):
                freedom = 1 / ((of_models / total) ** 2 / models + (shared / total) ** 2 / videos)
                found.append((total**0.5, freedom))
        return found


def margin(errors: Sequence[tuple[float, float]], alpha: float = ALPHA) -> float | None:
    """Half the width of Student's t interval."""
    from scipy.special import stdtrit

    halves = (float(stdtrit(freedom, 1 - alpha / 2)) * error for error, freedom in errors)
    return max(halves, default=None)


def interval(sample: Sample) -> tuple[float, float] | None:
    half = margin(sample.errors)
    return None if half is None else (sample.mean - half, sample.mean + half)


def p_above_zero(mean: float, errors: Sequence[tuple[float, float]]) -> float | None:
    """Of a one-sided t-test."""
    from scipy.special import stdtr

    tails = (stdtr(freedom, -mean / error) if error else mean <= 0 for error, freedom in errors)
    return max(map(float, tails), default=None)


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p corrected for all of them."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, p) for p in corrected.tolist()]


@dataclass(frozen=True)
class Difference:
    value: float
    interval: tuple[float, float] | None
    p: float | None


def paired(comparisons: Sequence[Sequence[Sample]]) -> list[Difference]:
    """Two-sided t-tests with Holm's correction. An interval leaves out 0 if p is under ALPHA.

    A comparison is the same differences, once by the jobs of each side.
    """
    tests = [(each[0].mean, [e for side in each for e in side.errors]) for each in comparisons]
    tails = (p_above_zero(abs(mean), errors) for mean, errors in tests)
    plain = [1.0 if tail is None else min(1.0, 2 * tail) for tail in tails]
    found = []
    for (mean, errors), own, p in zip(tests, plain, holm(plain), strict=True):
        half = margin(errors, ALPHA / (p / own if own and p < 1 else len(tests)))
        bounds = None if half is None else (mean - half, mean + half)
        found.append(Difference(mean, bounds, p if errors else None))
    return found


def shift_p_value(values: Array, shifted: Array) -> float:
    """One-sided. `shifted` has a row for each video's value: what it is under each shift.

    If the scores know nothing, each of a video's values is as likely as any to be the real one.
    Drawing one for every video therefore gives the distribution of the mean under chance.
    """
    rng = np.random.default_rng(0)
    gains, table = np.zeros(DRAWS), np.column_stack([values, shifted])
    for start in range(0, len(table), VIDEOS_PER_CHUNK):
        rows = table[start : start + VIDEOS_PER_CHUNK]
        columns = rng.integers(rows.shape[1], size=(len(rows), DRAWS), dtype=np.int16)
        gains += np.take_along_axis(rows - rows[:, :1], columns, axis=1).sum(axis=0)
    return (1 + int((gains >= -ROUNDING_ERROR).sum())) / (1 + DRAWS)
