"""The blind control: the scores that a run gave to other videos, stretched to this one."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from vsbench._util.arrays import Array
from vsbench._util.digest import digest
from vsbench.api.video import Timeline
from vsbench.data.formats.predictions import Predictions
from vsbench.evaluation.keyshots import align

COMMON_LENGTH, MOST_COMPARED = 100, 300


@lru_cache(4096)
def _positions(length: int) -> Array:
    return np.linspace(0, 1, length)


def stretched(scores: Array, length: int) -> Array:
    return np.asarray(np.interp(_positions(length), _positions(len(scores)), scores))


def likeness(videos: Sequence[Array]) -> float | None:
    """The mean correlation of different videos' scores, stretched to one length."""
    curves = np.array([stretched(scores, COMMON_LENGTH) for scores in videos[:MOST_COMPARED]])
    curves = curves[np.ptp(curves, axis=1) > 0]
    if len(curves) < 2:
        return None
    between = np.corrcoef(curves / np.abs(curves).max(axis=1, keepdims=True))
    return float(between[np.triu_indices(len(curves), 1)].mean())


def with_shot_lengths(scores: Array, timeline: Timeline) -> float:
    """The correlation of a video's scores with the log length of the shot that each lies in."""
    scores, timeline = align(scores, timeline)
    shot = np.searchsorted(timeline.shots[:, 1], timeline.picks, side="right")
    lengths = np.log(np.diff(timeline.shots).ravel()[shot])
    if not (np.ptp(scores) and np.ptp(lengths)):
        return 0.0
    return float(np.corrcoef(scores / np.abs(scores).max(), lengths)[0, 1])


class Donors:
    """The test videos of one seed's jobs."""

    def __init__(
        self, jobs: Sequence[Predictions], steps: Mapping[str, int], groups: Mapping[str, str]
    ) -> None:
        self._jobs, self._steps, self._groups = jobs, steps, groups

    @cached_property
    def digest(self) -> str:
        return digest([job.digest for job in self._jobs], self._groups)

    @cached_property
    def _scores(self) -> dict[str, Array]:
        return {id: scores for job in reversed(self._jobs) for id, scores in job.items()}

    @cached_property
    def _by_length(self) -> list[str]:
        # Equal lengths by hash, since neighbours in a file may be related.
        return sorted(self._scores, key=lambda id: (self._steps[id], digest(id)))

    @cached_property
    def _rank(self) -> dict[str, int]:
        return {id: rank for rank, id in enumerate(self._by_length)}

    def scores_for(self, id: str, length: int, count: int) -> Array:
        """A row from each of the videos nearest in length, but for those of its own group."""
        ids, own, group = self._by_length, self._steps[id], self._groups.get(id)
        below, above, found = self._rank[id] - 1, self._rank[id] + 1, list[Array]()
        while len(found) < count and (below >= 0 or above < len(ids)):
            shorter = own - self._steps[ids[below]] if below >= 0 else np.inf
            longer = self._steps[ids[above]] - own if above < len(ids) else np.inf
            if (shorter, len(found) % 2) < (longer, 1):
                other, below = ids[below], below - 1
            else:
                other, above = ids[above], above + 1
            if group is None or self._groups.get(other) != group:
                found.append(stretched(self._scores[other], length))
        return np.array(found).reshape(len(found), length)
