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
    evaluator, f1 = result.evaluator, None
    bounds, scores, shots = chosen_shots(result, id, given)
    if evaluator.takes(metric := FMeasure()) and not evaluator.lacks(id, metric):
        reference = evaluator.reference(id)
        if not evaluator.finished:
            picks = align(given, reference.timeline)[1].picks
            reference, given = reference.with_picks(picks), scores
        f1 = metric.measure(given, reference)
    return Selection(bounds, scores, shots, f1)


def chosen_shots(result: Result, id: str, given: Array) -> tuple[Array, Array, Array]:
    """The bounds of the scores, the scores, and the shots that they choose."""
    evaluator = result.evaluator
    scores, timeline = align(given, timeline_under(result.protocol, evaluator.dataset.timeline(id)))
    if evaluator.finished:
        shots = np.flatnonzero(np.diff(given, prepend=0, append=0)).reshape(-1, 2)
    elif evaluator.negative:
        shots = timeline.shots[:0]
    else:
        shots = timeline.shots[choose_shots(scores[None], timeline, result.protocol)[0]]
    return timeline.step_bounds, scores, shots


def annotation(result: Result, id: str) -> tuple[Array, Array] | None:
    """The steps' bounds and the mean annotation."""
    dataset = result.evaluator.dataset
    labels = dataset.labels(id)
    return None if labels is None else (dataset.timeline(id).step_bounds, labels.importance)
