"""The interface of a metric."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from vsbench._util.arrays import Array
from vsbench.api.protocol import Protocol
from vsbench.api.video import Timeline

NEEDED_LABELS = {
    "importance": "labels",
    "summaries": "reference summaries",
    "grades": "grades",
    "times": "a frame rate",
}


class Reference(ABC):
    """One labelled video under one protocol."""

    timeline: Timeline
    """With the protocol's shots, and one pick for each of the scores being measured."""
    protocol: Protocol
    summaries: Array
    """Annotators by frames, true in each annotator's summary."""
    annotations: Array
    """Annotators by frames: their grades, or else their summaries, or the one curve."""
    importance: Array
    """The mean annotation at each frame, scaled to 0..1."""
    frame_times: Array | None
    """The start of each frame in seconds, and the end of the last. Name "times" in `needs`."""

    @abstractmethod
    def chosen_shots(self, scores: Array, offsets: Array) -> Array:
        """Offsets by shots, true for the shots that the circularly shifted scores select."""

    @abstractmethod
    def shots_of_each(self, rows: Array) -> Array:
        """Rows by shots, true for the shots that each row of scores selects."""

    def summary(self, scores: Array) -> Array:
        """True for each frame that these scores select."""
        chosen = self.chosen_shots(scores, np.zeros(1, np.int64))[0]
        return np.repeat(chosen, np.diff(self.timeline.shots).ravel())


class Metric(ABC):
    """A number per video, where higher is better. The harness adds intervals and controls."""

    name: ClassVar[str]
    label: ClassVar[str | None] = None
    """The column's heading, if not the name."""
    digits: ClassVar[int] = 3
    version: ClassVar[int | str] = 1
    needs: ClassVar[Sequence[str]] = ("summaries",)
    """What it takes: "summaries", "grades", "times", or "importance", which any labels have."""
    on_request: ClassVar[bool] = False
    """Whether "all" leaves it out, but on datasets that name it."""
    order_only: ClassVar[bool] = False
    """Whether it uses only the order of the scores, and so also takes negative ones."""

    @abstractmethod
    def measure(self, scores: Array, reference: Reference) -> float | None:
        """None or NaN where the metric is undefined: that video is then left out."""

    def shifted(self, scores: Array, offsets: Array, reference: Reference) -> Array:
        """The metric of `np.roll(scores, offset)` for each offset. Override it for speed."""
        return np.array([self.measure(np.roll(scores, offset), reference) for offset in offsets])

    def each(self, rows: Array, reference: Reference) -> Array:
        """The metric of each row of scores. Override it for speed."""
        return np.array([self.measure(scores, reference) for scores in rows])

    def human(self, reference: Reference) -> float | None:
        """What annotators reach against one another, if that is defined."""
        return None
