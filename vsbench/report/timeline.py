"""One video's annotation with a method's scores and chosen shots, ready to draw."""

from dataclasses import dataclass

import numpy as np

from vsbench._util.arrays import Array
from vsbench.evaluation.keyshots import align, choose_shots
from vsbench.evaluation.metrics import FMeasure
from vsbench.evaluation.reference import timeline_under
from vsbench.results.result import Result


def scaled(values: Array) -> Array:
    """To 0..1 for drawing. Constant values lie in the middle."""
    span = values.max() - values.min()
    return np.asarray((values - values.min()) / span) if span else np.full(len(values), 0.5)


@dataclass(frozen=True)
class Selection:
    bounds: Array
    scores: Array
    shots: Array
    """The chosen ones, half-open."""
    f1: float | None


def selection(result: Result, id: str) -> Selection | None:
    """From the first job that tested the video."""
    given = next((job[id] for job in result.predictions if id in job), None)
    if given is None:
        return None
    evaluator = result.evaluator
    steps = timeline_under(result.protocol, evaluator.dataset.timeline(id))
    scores, timeline = align(given, steps)
    if evaluator.finished:
        shots = np.flatnonzero(np.diff(given, prepend=0, append=0)).reshape(-1, 2)
    elif evaluator.negative:
        shots = timeline.shots[:0]
    else:
        shots = timeline.shots[choose_shots(scores[None], timeline, result.protocol)[0]]
    f1 = None
    if evaluator.takes(metric := FMeasure()) and not evaluator.lacks(id, metric):
        reference = evaluator.reference(id)
        if not evaluator.finished:
            reference, given = reference.with_picks(timeline.picks), scores
        f1 = metric.measure(given, reference)
    return Selection(timeline.step_bounds, scores, shots, f1)


def annotation(result: Result, id: str) -> tuple[Array, Array] | None:
    """The steps' bounds and the mean annotation."""
    dataset = result.evaluator.dataset
    labels = dataset.labels(id)
    return None if labels is None else (dataset.timeline(id).step_bounds, labels.importance)
