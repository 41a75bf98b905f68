"""Rank correlation of scores with annotators, and of annotators with one another."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vsbench._util.arrays import Array, numbers
from vsbench._util.errors import VsbenchError
from vsbench.api.video import Timeline
from vsbench.evaluation.keyshots import align, changes

if TYPE_CHECKING:
    from vsbench.evaluation.ranks import RankTable

UNSHIFTED = np.zeros(1, np.int64)


class Correlation(NamedTuple):
    tau: float
    rho: float


def rank_table(annotations: Array, bounds: Array) -> "RankTable":
    from vsbench.evaluation.ranks import RankTable  # Numba takes half a second to start

    return RankTable(annotations, bounds)


def rank_correlation(scores: ArrayLike, annotations: ArrayLike, timeline: Timeline) -> Correlation:
    """Kendall's tau-b and Spearman's rho, averaged over the annotators.

    Args:
        scores: One per step or per frame.
        annotations: Annotators by frames.
        timeline: The video, or its timeline.
    """
    values, timeline = align(numbers("the list of scores", scores, 1, np.float64), timeline)
    grades = numbers("annotations", annotations, 2)
    if grades.shape[1] != timeline.n_frames:
        raise VsbenchError(f"annotations have {grades.shape[1]} frames, not {timeline.n_frames}")
    [both] = rank_table(grades, timeline.step_bounds).correlate(values, UNSHIFTED)
    return Correlation(*both.tolist())


def runs_of(annotations: Array) -> tuple[Array, Array]:
    """The annotations once per stretch in which none changes, and those stretches' bounds."""
    starts = changes(annotations)
    return annotations[:, starts], np.append(starts, annotations.shape[1])


def between_annotators(annotations: Array) -> Array:
    """(tau, rho), as the mean over pairs."""
    runs, bounds = runs_of(annotations)
    table, count = rank_table(annotations, bounds), len(runs)
    with_all = sum(table.correlate(run, UNSHIFTED)[0] for run in runs) * count
    with_themselves = np.count_nonzero(runs.max(axis=1) != runs.min(axis=1))
    return np.asarray((with_all - with_themselves) / (count * (count - 1)))


def against_the_others(own: Array, annotations: Array) -> Array:
    """(tau, rho) of each row of `own` with the mean of the other annotators, averaged."""
    runs, bounds = runs_of(np.concatenate([own, annotations]))
    mine, theirs = np.split(runs.astype(np.float64), 2)
    lengths = np.diff(bounds)
    pairs = [
        rank_table(np.repeat(row, lengths)[None], bounds).correlate(others, UNSHIFTED)[0]
        for row, others in zip(mine, theirs.sum(axis=0) - theirs, strict=True)
    ]
    return np.asarray(np.mean(pairs, axis=0))
