"""A labelled video under a protocol, with the work that metrics share."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from vsbench.api.arrays import Array
from vsbench.api.metric import Reference
from vsbench.api.protocol import Protocol
from vsbench.api.video import Labels, Timeline, uniform_shots
from vsbench.evaluation.keyshots import choose_shots, reference_summaries

VALUES_PER_CHUNK = 2_000_000


def rolled(scores: Array, offsets: Array) -> Iterator[Array]:
    """`np.roll(scores, offset)` as rows, a bounded number at a time."""
    steps = len(scores)
    windows = np.lib.stride_tricks.sliding_window_view(np.tile(scores, 2), steps)
    chunk = max(1, VALUES_PER_CHUNK // steps)
    for start in range(0, len(offsets), chunk):
        yield windows[-offsets[start : start + chunk] % steps]


def timeline_under(protocol: Protocol, timeline: Timeline) -> Timeline:
    """With the protocol's shots, and without any features."""
    length = protocol.uniform_shots
    shots = uniform_shots(timeline.n_frames, length) if length else timeline.shots
    return Timeline(id=timeline.id, n_frames=timeline.n_frames, picks=timeline.picks, shots=shots)


class VideoReference(Reference):
    def __init__(self, timeline: Timeline, labels: Labels, protocol: Protocol) -> None:
        assert labels.summaries is not None
        self.timeline = timeline_under(protocol, timeline)
        self.protocol, self._labels = protocol, labels
        self.annotations = labels.summaries if labels.scores is None else labels.scores
        self._last_choice: tuple[bytes, Array] | None = None

    @cached_property
    def summaries(self) -> Array:  # type: ignore[override]
        """Summaries made from grades depend on the shots and the budget; drawn ones do not."""
        protocol, labels = self.protocol, self._labels
        if labels.scores is not None and (
            protocol.uniform_shots or protocol.budget != Protocol.budget
        ):
            return reference_summaries(labels.scores, self.timeline.shots, protocol.budget)
        return np.asarray(labels.summaries)

    def with_picks(self, picks: Array) -> "VideoReference":
        timeline = dataclasses.replace(self.timeline, picks=picks)
        return VideoReference(timeline, self._labels, self.protocol)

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
