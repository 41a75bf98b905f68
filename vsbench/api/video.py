"""A video as methods see it, and the labels that they do not see."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vsbench.api.arrays import Array, integers, numbers, read_only
from vsbench.api.errors import VsbenchError
from vsbench.api.limits import check_limit


@dataclass(frozen=True, kw_only=True, eq=False)
class Timeline:
    """Where a video's steps and shots lie among its frames."""

    id: str
    n_frames: int
    picks: Array
    """The frame of each step, rising."""
    shots: Array = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """Half-open (start, stop) pairs that cover the video. Empty in training-only data."""

    def __post_init__(self) -> None:
        n_frames = int(integers("n_frames", self.n_frames, 0))
        picks, shots = integers("picks", self.picks, 1), integers("shots", self.shots, 2)
        for what, count in (("frames", n_frames), ("shots", len(shots))):
            check_limit(what, count)
        if not len(picks):
            raise VsbenchError("it has no steps")
        if picks[0] < 0 or picks[-1] >= n_frames or (picks[1:] <= picks[:-1]).any():
            raise VsbenchError(f"picks must rise, from 0 up to below n_frames ({n_frames})")
        if len(shots):
            _check_cover(shots, n_frames)
        vars(self).update(n_frames=n_frames, picks=picks, shots=shots)

    @property
    def step_bounds(self) -> Array:
        """Step i holds from frame bounds[i] to bounds[i + 1]. The first also covers any lead-in."""
        return np.concatenate(([0], self.picks[1:], [self.n_frames]))

    def per_frame(self, scores: ArrayLike) -> Array:
        return np.repeat(scores, np.diff(self.step_bounds))


def _check_cover(shots: Array, n_frames: int) -> None:
    if shots.shape[1] != 2:
        raise VsbenchError(f"shots must be pairs of frames, not of shape {shots.shape}")
    starts, stops = shots.T
    if (stops <= starts).any() or (starts[1:] != stops[:-1]).any():
        raise VsbenchError("shots must follow one another without gaps or overlaps")
    if starts[0] != 0 or stops[-1] != n_frames:
        raise VsbenchError(
            f"shots cover frames {starts[0]} to {stops[-1] - 1}, but n_frames is {n_frames}"
        )


def shots_between(cuts: ArrayLike) -> Array:
    """Half-open shots from cut positions that run from 0 to the number of frames."""
    positions = np.asarray(cuts, np.int64).ravel()
    return np.column_stack((positions[:-1], positions[1:]))


def uniform_shots(n_frames: int, length: int) -> Array:
    return shots_between([*range(0, n_frames, length), n_frames])


@dataclass(frozen=True, kw_only=True, eq=False)
class Video(Timeline):
    """One video without its labels. Read-only."""

    features: Array
    """One float32 row per step, as stored: not normalised."""

    def __post_init__(self) -> None:
        super().__post_init__()
        features = numbers("features", self.features, 2, np.float32)
        check_limit("steps", len(features))
        check_limit("feature dimensions", features.shape[1])
        if len(features) != len(self.picks) or not features.size:
            raise VsbenchError(
                f"features has shape {features.shape}, but there are {len(self.picks)} picks"
            )
        vars(self).update(features=features)


@dataclass(frozen=True, eq=False)
class Labels:
    """What annotators said of one video. Build it with `Labels.of`."""

    importance: Array
    """The mean annotation at each step, scaled to 0..1 within the video."""
    summaries: Array | None = None
    """Annotators by frames, true where the annotator's summary has the frame."""
    scores: Array | None = None
    """Annotators by frames, where annotators gave grades (TVSum: 1 to 5)."""

    @classmethod
    def of(
        cls,
        timeline: Timeline,
        *,
        summaries: ArrayLike | None = None,
        scores: ArrayLike | None = None,
        importance: ArrayLike | None = None,
    ) -> "Labels":
        """Check annotations against their video. `importance` is derived when it is left out."""
        chosen = None if summaries is None else _per_frame("user_summary", summaries, timeline) > 0
        grades = None if scores is None else _per_frame("user_scores", scores, timeline)
        if importance is None:
            source = chosen if grades is None else grades
            if source is None:
                raise VsbenchError("labels need summaries, scores or importance")
            importance = source[:, timeline.picks].mean(axis=0, dtype=np.float64)
        mean = numbers("gtscore", importance, 1, np.float32)
        if len(mean) == timeline.n_frames:
            mean = mean[timeline.picks]
        if len(mean) != len(timeline.picks):
            raise VsbenchError(f"gtscore has {len(mean)} values for {len(timeline.picks)} steps")
        return cls(
            read_only((mean - mean.min()) / (np.ptp(mean) or np.float32(1))),
            None if chosen is None else read_only(chosen),
            None if grades is None else read_only(grades.astype(np.float32)),
        )

    @property
    def annotations(self) -> Array | None:
        """Each annotator's own value per frame: the grades, or else the 0/1 summary."""
        return self.summaries if self.scores is None else self.scores


def _per_frame(name: str, values: ArrayLike, timeline: Timeline) -> Array:
    array = numbers(name, values, 2)
    if array.shape[1] != timeline.n_frames and len(array) == timeline.n_frames:
        array = array.T
    if array.shape[1] != timeline.n_frames or not len(array):
        raise VsbenchError(f"{name} has shape {array.shape}, but n_frames is {timeline.n_frames}")
    check_limit("annotators", len(array))
    if array.min() < 0:
        raise VsbenchError(f"{name} has negative values")
    return array


class Example(NamedTuple):
    """A training video with its labels."""

    video: Video
    labels: Labels
