"""From scores to chosen shots."""

import dataclasses
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from vsbench._util.arrays import Array, as_scores, numbers, read_only
from vsbench._util.errors import VsbenchError
from vsbench.api.protocol import Protocol
from vsbench.api.video import Labels, Timeline
from vsbench.evaluation.knapsack import solve, to_integers


def capacity(n_frames: int, budget: float) -> int:
    """floor(budget * n_frames), with the budget as it was typed: 0.29 of 100 is 29."""
    return int(Fraction(str(budget)) * n_frames)


def shot_means(rows: Array, timeline: Timeline) -> Array:
    """Each shot's mean frame score, for each row of step scores."""
    bounds, (starts, stops) = timeline.step_bounds, timeline.shots.T
    pieces = np.union1d(bounds, starts)
    first = np.searchsorted(pieces, starts)
    scores = rows[:, np.searchsorted(bounds, pieces[:-1], side="right") - 1].astype(np.float64)
    # Summing offsets from a shot's first score keeps equal scores exactly equal.
    base = scores[:, first]
    pieces_per_shot = np.diff(first, append=len(pieces) - 1)
    scores -= np.repeat(base, pieces_per_shot, axis=1)
    scores *= np.diff(pieces) / np.repeat(stops - starts, pieces_per_shot)
    return np.asarray(np.maximum(base + np.add.reduceat(scores, first, axis=1), 0))


def as_keyframes(rows: Array, share: float) -> Array:
    """True for each row's highest scores. Ties are all in, so that position decides nothing."""
    count = max(1, round(share * rows.shape[1]))
    lowest = np.partition(rows, -count, axis=1)[:, [-count]]
    return np.asarray((rows >= lowest) & (rows > 0))


def choose_shots(rows: Array, timeline: Timeline, protocol: Protocol) -> Array:
    """For each row of step scores, a mask of the shots in its summary."""
    lengths = np.diff(timeline.shots).ravel()
    if protocol.keyframes:
        rows = as_keyframes(rows, protocol.keyframes)
    values = shot_means(rows, timeline)
    if protocol.shot_value == "sum":
        values *= lengths
    room = capacity(timeline.n_frames, protocol.budget)
    return solve(to_integers(values, protocol.rounding), lengths, room)


def frames_of(chosen: Array, shots: Array) -> Array:
    return np.repeat(chosen, np.diff(shots).ravel(), axis=-1)


def align(scores: Array, timeline: Timeline) -> tuple[Array, Timeline]:
    """Tell steps from frames. Returns the scores with a timeline that has one pick for each."""
    if len(scores) == len(timeline.picks):
        return scores, timeline
    if len(scores) != timeline.n_frames:
        strides = [s for s in (15, 30) if -(-timeline.n_frames // s) == len(scores)]
        example = ", such as summe or tvsum" if strides == [15] else ""
        hint = (
            f". They fit a dataset with a step every {strides[0]} frames{example}"
            if strides
            else ""
        )
        raise VsbenchError(
            f"{len(scores)} scores match neither its {len(timeline.picks)} steps "
            f"nor its {timeline.n_frames} frames{hint}"
        )
    if np.array_equal(timeline.per_frame(scores[timeline.picks]), scores):
        return scores[timeline.picks], timeline
    every_frame = np.arange(timeline.n_frames)
    return scores, Timeline(
        id=timeline.id, n_frames=timeline.n_frames, picks=every_frame, shots=timeline.shots
    )


def keyshot_summary(scores: ArrayLike, timeline: Timeline, budget: float = 0.15) -> Array:
    """True for each frame of the shots that per-step or per-frame scores select.

    Args:
        scores: From 0 up.
        timeline: The video, or its timeline.
        budget: The summary's largest share of the frames.
    """
    if not len(timeline.shots):
        raise VsbenchError(f"{timeline.id} has no shots")
    values, timeline = align(as_scores(scores), timeline)
    chosen = choose_shots(values[None], timeline, Protocol(budget=budget))
    return frames_of(chosen[0], timeline.shots)


def changes(annotations: Array) -> Array:
    """The frames at which any annotator's value differs from the frame before, and frame 0."""
    return np.append(0, np.flatnonzero((annotations[:, 1:] != annotations[:, :-1]).any(axis=0)) + 1)


def reference_summaries(user_scores: ArrayLike, shots: ArrayLike, budget: float = 0.15) -> Array:
    """TVSum's frame-to-shot conversion: each annotator's raw frame scores through the knapsack.

    Args:
        user_scores: Annotators by frames, grades.
        shots: Half-open (start, stop) pairs.
        budget: A summary's largest share of the frames.
    """
    grades = numbers("user_scores", user_scores, 2)
    runs = Timeline(id="", n_frames=grades.shape[1], picks=changes(grades), shots=np.asarray(shots))
    return frames_of(choose_shots(grades[:, runs.picks], runs, Protocol(budget=budget)), runs.shots)


def graded(timeline: Timeline, grades: ArrayLike) -> Labels:
    """Labels of annotators' grades, with the summaries that the grades stand for."""
    labels = Labels.of(timeline, scores=grades)
    summaries = reference_summaries(np.asarray(labels.scores), timeline.shots)
    return dataclasses.replace(labels, summaries=read_only(summaries))
