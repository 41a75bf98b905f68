"""Intervals and tests. The video is the unit of each."""

from dataclasses import dataclass

import numpy as np

from vsbench._util.arrays import Array

ALPHA = 0.05
DRAWS = 1999
ROUNDING_ERROR = 1e-9
VIDEOS_PER_CHUNK = 500


@dataclass(frozen=True)
class Difference:
    value: float
    interval: tuple[float, float] | None
    p: float | None


def interval(values: Array, alpha: float = ALPHA) -> tuple[float, float] | None:
    """Student's t interval for the mean."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return None
    half = stdtrit(len(values) - 1, 1 - alpha / 2) * values.std(ddof=1) / len(values) ** 0.5
    return float(values.mean() - half), float(values.mean() + half)


def paired(differences: Array, comparisons: int = 1) -> Difference:
    """A two-sided paired t-test, with Bonferroni's correction of both the interval and p."""
    from scipy.special import stdtr

    # Equal values that were summed in another order must not count as a steady gain.
    differences = np.where(np.abs(differences) > ROUNDING_ERROR, differences, 0)
    mean, count = float(differences.mean()), len(differences)
    if count < 2:
        return Difference(mean, None, None)
    error = differences.std(ddof=1) / count**0.5
    p = 2 * stdtr(count - 1, -abs(mean) / error) if error else float(mean == 0)
    return Difference(
        mean, interval(differences, ALPHA / comparisons), min(1.0, float(p) * comparisons)
    )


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
