"""Kendall's tau-b and Spearman's rho from counts.

Scores are constant within a step and annotations take few values, so a table of how many frames
of each step have each value holds all that the two need. Walking the steps from the lowest score
to the highest then gives both, already averaged over annotators.
"""

from typing import Any

import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.compiling import compiled

LARGEST_TABLE = 20_000_000
kernel = compiled(fastmath={"reassoc", "contract"})


@kernel
def _levels(annotations: Array, most: int) -> Array:
    """The distinct values, rising; empty if there are more than `most`."""
    seen = set()
    for row in annotations:
        for frame in range(len(row)):
            if frame == 0 or row[frame] != row[frame - 1]:
                seen.add(row[frame])
        if len(seen) > most:
            return np.empty(0, annotations.dtype)
    return np.array(sorted(seen), annotations.dtype)


@kernel
def _tables(annotations: Array, levels: Array, bounds: Array) -> tuple[Array, Array, Array]:
    """Per step: the counts, their concordance with each value, and the sum of centred ranks."""
    steps, annotators, frames = len(bounds) - 1, len(annotations), annotations.shape[1]
    counts = np.zeros((steps, annotators, len(levels)))
    concordance, ranks = np.zeros_like(counts), np.zeros(steps)
    for annotator in range(annotators):
        row, totals, level = annotations[annotator], np.zeros(len(levels)), 0
        for step in range(steps):
            for frame in range(bounds[step], bounds[step + 1]):
                if row[frame] != levels[level]:
                    level = np.searchsorted(levels, row[frame])
                counts[step, annotator, level] += 1
                totals[level] += 1
        untied = (frames * frames - (totals * totals).sum()) / 2
        if untied == 0:
            continue  # a constant annotator correlates 0 with everything
        centred = np.cumsum(totals) - (totals + frames) / 2
        centred /= annotators * np.sqrt((totals * centred * centred).sum())
        weight = 1 / (annotators * np.sqrt(untied))
        for step in range(steps):
            below, above = 0.0, float(bounds[step + 1] - bounds[step])
            for level in range(len(levels)):
                count = counts[step, annotator, level]
                above -= count
                concordance[step, annotator, level] = (above - below) * weight
                ranks[step] += count * centred[level]
                below += count
    return counts.reshape(steps, -1), concordance.reshape(steps, -1), ranks


@kernel
def _walk(tables: Any, bounds: Array, scores: Array, order: Array, offsets: Array) -> Array:
    counts, concordance, ranks = tables
    steps, frames = len(scores), float(bounds[-1])
    result = np.zeros((len(offsets), 2))
    lower = np.empty(counts.shape[1])
    for row, offset in enumerate(offsets):
        lower[:] = 0
        tau = rho = untied = spread = passed = 0.0
        start = 0
        while start < steps:
            stop, size, rank_sum = start, 0.0, 0.0
            while stop < steps and scores[order[stop]] == scores[order[start]]:
                step = (order[stop] + offset) % steps
                against = concordance[step]
                for k in range(len(lower)):
                    tau += against[k] * lower[k]
                size += bounds[step + 1] - bounds[step]
                rank_sum += ranks[step]
                stop += 1
            for tied in range(start, stop):
                added = counts[(order[tied] + offset) % steps]
                for k in range(len(lower)):
                    lower[k] += added[k]
            rank = passed + (size - frames) / 2
            rho += rank * rank_sum
            spread += size * rank * rank
            untied += size * passed
            passed += size
            start = stop
        if untied:
            result[row, 0], result[row, 1] = tau / np.sqrt(untied), rho / np.sqrt(spread)
    return result


class RankTable:
    """Annotators by frames, ready for scores that hold between `bounds`."""

    def __init__(self, annotations: Array, bounds: Array) -> None:
        exact = np.result_type(annotations, np.float32)
        self._annotations, self._bounds = np.array(annotations, exact, order="C"), np.array(bounds)
        levels = _levels(self._annotations, LARGEST_TABLE // (len(bounds) * len(annotations)))
        self._tables = _tables(self._annotations, levels, self._bounds) if len(levels) else None

    def correlate(self, scores: Array, offsets: Array) -> Array:
        """(tau, rho) for each circular shift of the scores."""
        if self._tables is None:
            return np.array([self._with_scipy(np.roll(scores, offset)) for offset in offsets])
        values = np.array(scores, np.float64)
        order = np.argsort(values)
        return np.asarray(_walk(self._tables, self._bounds, values, order, np.array(offsets)))

    def _with_scipy(self, scores: Array) -> Array:
        """Annotations with very many values would need a table that is quadratic in length."""
        from scipy.stats import kendalltau, spearmanr

        frames = np.repeat(scores, np.diff(self._bounds))
        pairs = [
            [
                f(frames, row)[0] if np.ptp(frames) and np.ptp(row) else 0
                for f in (kendalltau, spearmanr)
            ]
            for row in self._annotations
        ]
        return np.asarray(np.mean(pairs, axis=0))
