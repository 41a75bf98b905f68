"""A video as methods see it, and the labels that they do not see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vsbench._util.arrays import Array, integers, numbers, read_only
from vsbench._util.errors import VsbenchError
from vsbench._util.limits import check_limit

FEATURES = "features"
"""The name of the default stream."""
FRAME_SLACK = 2
"""Decoders disagree about a video's last frame or two."""
DETAILS = ("title", "query", "times", "captions")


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


def fit_frames(values: Array, n_frames: int) -> Array:
    """Cut or held to this length, if they miss it by no more than decoders do."""
    if not 0 < abs(values.shape[-1] - n_frames) <= FRAME_SLACK or not values.size:
        return values
    return values[..., np.minimum(np.arange(n_frames), values.shape[-1] - 1)]


def shots_between(cuts: ArrayLike) -> Array:
    """Half-open shots from cut positions that run from 0 to the number of frames."""
    positions = np.asarray(cuts, np.int64).ravel()
    return np.column_stack((positions[:-1], positions[1:]))


def uniform_shots(n_frames: int, length: int) -> Array:
    """Half-open shots of `length` frames that cover `n_frames`. The last may be shorter."""
    return shots_between([*range(0, n_frames, length), n_frames])


class _Streams(dict[str, Array]):
    features: Array

    def __missing__(self, name: str) -> Array:
        if name == FEATURES:
            return self.features
        raise KeyError(f"this video has no stream {name}. A method names its own in `streams`")


@dataclass(frozen=True, kw_only=True, eq=False)
class Video(Timeline):
    """One video without its labels. Read-only."""

    features: Array
    """One float32 row per step, as stored: not normalised."""
    streams: Mapping[str, Array] = field(default_factory=dict)
    """Further inputs by name, each like `features`."""
    title: str | None = None
    query: str | None = None
    """What the summary should be about."""
    times: Array | None = None
    """Each step's time in seconds, where the frame rate is known."""
    captions: Sequence[str] | None = None
    """A sentence about each step."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_limit("steps", len(self.picks))
        streams = _Streams({name: self._rows(name, rows) for name, rows in self.streams.items()})
        streams.features = self._rows(FEATURES, self.features)
        times = None if self.times is None else numbers("times", self.times, 1, np.float64)
        if times is not None and (len(times) != len(self.picks) or (np.diff(times) < 0).any()):
            raise VsbenchError(f"times must rise, and be as many as the {len(self.picks)} picks")
        if not all(isinstance(text, str | None) for text in (self.title, self.query)):
            raise VsbenchError("title and query must be text")
        captions = None if self.captions is None else tuple(self.captions)
        if captions is not None and [isinstance(c, str) for c in captions] != [True] * len(
            self.picks
        ):
            raise VsbenchError(f"captions must be a text for each of the {len(self.picks)} picks")
        vars(self).update(
            features=streams.features, streams=streams, times=times, captions=captions
        )

    def _rows(self, name: str, values: ArrayLike) -> Array:
        rows = numbers(name, values, 2, np.float32)
        check_limit("feature dimensions", rows.shape[1])
        if len(rows) != len(self.picks) or not rows.size:
            raise VsbenchError(
                f"{name} has shape {rows.shape}, but there are {len(self.picks)} picks"
            )
        return rows


@dataclass(frozen=True)
class Inputs:
    """What a method is handed of each video."""

    features: str = FEATURES
    """The stream that becomes `video.features`."""
    streams: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    """Those of DETAILS. The others are None."""


@dataclass(frozen=True, eq=False)
class Labels:
    """What annotators said of one video. Build it with `Labels.of`."""

    importance: Array
    """The mean annotation at each step, scaled to 0..1 within the video."""
    summaries: Array | None = None
    """Annotators by frames, true where the annotator's summary has the frame."""
    scores: Array | None = None
    """Annotators by frames, where annotators gave grades (TVSum: 1 to 5)."""
    curve: Array | None = None
    """The importance as given, per step or frame, where no annotator's own labels are known."""

    @classmethod
    def of(
        cls,
        timeline: Timeline,
        *,
        summaries: ArrayLike | None = None,
        scores: ArrayLike | None = None,
        importance: ArrayLike | None = None,
        summary: ArrayLike | None = None,
    ) -> "Labels":
        """Check annotations against their video. Any one of them will do.

        Args:
            timeline: The video, or its timeline.
            summaries: Annotators by frames, 0/1.
            scores: Annotators by frames, grades.
            importance: One curve, per step or per frame. Derived when it is left out.
            summary: One 0/1 summary for all annotators, per step or frame, in place of `summaries`.
        """
        curve = None if importance is None else _per_step_or_frame("gtscore", importance, timeline)
        given = curve if summaries is None and scores is None else None
        if summaries is None and summary is not None:
            single = _per_step_or_frame("gt_summary", summary, timeline)
            summaries = single if len(single) == timeline.n_frames else timeline.per_frame(single)
        chosen = None if summaries is None else _chosen(summaries, timeline)
        grades = None if scores is None else _per_frame("user_scores", scores, timeline)
        if grades is not None and chosen is not None and len(grades) == 1 < len(chosen):
            grades = None  # the annotators' mean, which their own summaries give too
        if curve is None:
            source = chosen if grades is None else grades
            if source is None:
                raise VsbenchError("labels need summaries, scores or importance")
            curve = source[:, timeline.picks].mean(axis=0, dtype=np.float64).astype(np.float32)
        mean = curve[timeline.picks] if len(curve) == timeline.n_frames else curve
        return cls(
            read_only((mean - mean.min()) / (np.ptp(mean) or np.float32(1))),
            None if chosen is None else read_only(chosen),
            None if grades is None else read_only(grades.astype(np.float32)),
            given,
        )

    @property
    def annotations(self) -> Array | None:
        """Each annotator's own value per frame: the grades, or else the 0/1 summary."""
        return self.summaries if self.scores is None else self.scores


def _per_step_or_frame(name: str, values: ArrayLike, timeline: Timeline) -> Array:
    array = numbers(name, values, 1, np.float32)
    if abs(len(array) - timeline.n_frames) < abs(len(array) - len(timeline.picks)):
        array = fit_frames(array, timeline.n_frames)
    if len(array) not in (len(timeline.picks), timeline.n_frames):
        raise VsbenchError(f"{name} has {len(array)} values for {len(timeline.picks)} steps")
    return array


def _chosen(summaries: ArrayLike, timeline: Timeline) -> Array:
    marks = _per_frame("user_summary", summaries, timeline)
    chosen = marks if marks.dtype == bool else marks > 0
    if chosen is not marks and np.count_nonzero(marks == marks.max()) < np.count_nonzero(chosen):
        raise VsbenchError("user_summary must be 0 or 1. Grades belong in user_scores")
    return chosen


def _per_frame(name: str, values: ArrayLike, timeline: Timeline) -> Array:
    array = numbers(name, values, 2)
    if abs(len(array) - timeline.n_frames) < abs(array.shape[1] - timeline.n_frames):
        array = array.T
    array = fit_frames(array, timeline.n_frames)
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
