"""A labelled video under a protocol, with the work that metrics share."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.errors import VsbenchError
from vsbench.api.metric import Reference
from vsbench.api.protocol import Protocol
from vsbench.api.video import Labels, Timeline, uniform_shots
from vsbench.evaluation.keyshots import choose_shots, reference_summaries

VALUES_PER_CHUNK = 2_000_000


def rolled(scores: Array, offsets: Array, cost: int = 1) -> Iterator[Array]:
    """`np.roll(scores, offset)` as rows, a bounded number at a time."""
    steps = len(scores)
    windows = np.lib.stride_tricks.sliding_window_view(np.tile(scores, 2), steps)
    chunk = max(1, VALUES_PER_CHUNK // (steps * cost))
    for start in range(0, len(offsets), chunk):
        yield windows[-offsets[start : start + chunk] % steps]


def timeline_under(protocol: Protocol, timeline: Timeline) -> Timeline:
    """With the protocol's shots, and without any features."""
    length = protocol.uniform_shots
    shots = uniform_shots(timeline.n_frames, length) if length else timeline.shots
    return Timeline(id=timeline.id, n_frames=timeline.n_frames, picks=timeline.picks, shots=shots)


class VideoReference(Reference):
    frame_times: Array | None = None

    def __init__(self, timeline: Timeline, labels: Labels, protocol: Protocol) -> None:
        self.timeline = timeline_under(protocol, timeline)
        self.protocol, self._labels, self._labelled = protocol, labels, timeline
        self._last_choice: tuple[bytes, Array] | None = None
        self._last_rows: tuple[Array, Array] | None = None

    @cached_property
    def summaries(self) -> Array:  # type: ignore[override]
        """Summaries made from grades depend on the shots and the budget; drawn ones do not."""
        protocol, labels = self.protocol, self._labels
        standard = not protocol.uniform_shots and protocol.budget == Protocol.budget
        if labels.summaries is not None and (standard or labels.scores is None):
            return labels.summaries
        if labels.scores is None:
            raise VsbenchError('these labels have no summaries: name "summaries" in its `needs`')
        shots = timeline_under(protocol, self._labelled).shots
        return reference_summaries(labels.scores, shots, protocol.budget)

    @cached_property
    def annotations(self) -> Array:  # type: ignore[override]
        curve, own = self._labels.curve, self._labels.annotations
        if curve is None:
            return self.importance[None] if own is None else own
        by_frame = len(curve) == self.timeline.n_frames
        return (curve if by_frame else self._labelled.per_frame(curve))[None]

    @cached_property
    def importance(self) -> Array:  # type: ignore[override]
        return self._labelled.per_frame(self._labels.importance)

    def with_picks(self, picks: Array) -> "VideoReference":
        other = VideoReference(self._labelled, self._labels, self.protocol)
        other.timeline = dataclasses.replace(self.timeline, picks=picks)
        other.frame_times = self.frame_times
        return other

    def chosen_shots(self, scores: Array, offsets: Array) -> Array:
        key = scores.tobytes() + offsets.tobytes()
        if self._last_choice is None or self._last_choice[0] != key:
            # Every shift of constant scores is the same, and ties make the slowest knapsacks.
            distinct = offsets if np.ptp(scores) else offsets[:1]
            chunks = (
                choose_shots(r, self.timeline, self.protocol) for r in rolled(scores, distinct)
            )
            chosen = np.concatenate(list(chunks))
            self._last_choice = key, np.broadcast_to(chosen, (len(offsets), chosen.shape[1]))
        return self._last_choice[1]

    def shots_of_each(self, rows: Array) -> Array:
        if self._last_rows is None or self._last_rows[0] is not rows:
            self._last_rows = rows, choose_shots(rows, self.timeline, self.protocol)
        return self._last_rows[1]


class FinishedReference(VideoReference):
    """For a summary that is given frame by frame: each frame is a step, and a shot of its own."""

    def __init__(self, timeline: Timeline, labels: Labels, protocol: Protocol) -> None:
        super().__init__(timeline, labels, protocol)
        frames = timeline.n_frames
        self.timeline = Timeline(id=timeline.id, n_frames=frames, picks=np.arange(frames))
        vars(self.timeline)["shots"] = uniform_shots(frames, 1)  # the limit is the knapsack's

    def chosen_shots(self, scores: Array, offsets: Array) -> Array:
        return np.concatenate(list(rolled(scores > 0, offsets)))

    def shots_of_each(self, rows: Array) -> Array:
        return rows > 0
