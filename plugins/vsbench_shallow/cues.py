"""Statistics of one video's features: linear in its length, and standardised within it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

import vsbench
from vsbench import Array

LANDMARKS = 256
NOISE = 1e-5  # variation below this is float32 rounding, as in the lengths of unit rows


def standardised(values: Array) -> Array:
    spread = values.std()
    return (values - values.mean()) / spread if spread > NOISE else np.zeros(len(values))


def smoothed(values: Array, steps: float) -> Array:
    return np.asarray(gaussian_filter1d(values, steps, axis=0)) if steps else values


def rate_of(video: vsbench.Video) -> float:
    """Steps a second, by the real times where it has them."""
    if video.times is None or not (seconds := np.ptp(video.times)):
        return float(np.clip(_at_30_frames_a_second(video), 1, 2))
    return float((len(video.picks) - 1) / seconds)


def steps_per_second(video: vsbench.Video) -> float:
    """Held to 1..2, and to no less than at 30 frames a second, as on the sets that it suits."""
    return float(np.clip(max(rate_of(video), _at_30_frames_a_second(video)), 1, 2))


def _at_30_frames_a_second(video: vsbench.Video) -> float:
    return 30 * len(video.picks) / video.n_frames


def as_scores(curve: Array) -> Array:
    return np.asarray(expit(standardised(curve)), np.float32)


def relevance(video: vsbench.Video) -> Array:
    """The cosine of each caption with the query or title."""
    captions, topic = (vsbench.unit_rows(video.streams[name]) for name in ("captions", "topic"))
    if captions.shape != topic.shape:
        widths = f"{captions.shape[1]} and {topic.shape[1]} wide"
        raise vsbench.VsbenchError(f"captions and topic are {widths}: make both with one encoder")
    return standardised(np.einsum("ij,ij->i", captions, topic, dtype=float))


class Cues:
    def __init__(self, rows: Array, lag: int = 1) -> None:
        """`lag` is how many steps away `change` looks."""
        self._lag = lag
        self._features, self._unit = rows, vsbench.unit_rows(rows)
        self._steps = np.arange(len(rows))

    def salience(self) -> Array:
        return np.asarray(2 * self.magnitude() + self.change() + self.rarity() + self.interior())

    def likeness_to(self, liked: Array) -> Array:
        """How much each step looks like those where a standardised curve is high."""
        if not liked.any():
            return liked
        centred = vsbench.unit_rows(self._unit - self._unit.mean(axis=0, dtype=float))
        weights = np.exp(liked - liked.max())
        return standardised(centred @ (weights @ centred) / weights.sum())

    def change(self) -> Array:
        """The log of the cosine distance to the steps before and after."""
        last, unit = len(self._steps) - 1, self._unit
        neighbours = (np.clip(self._steps + shift, 0, last) for shift in (-self._lag, self._lag))
        cosine = np.mean(
            [np.einsum("ij,ij->i", unit, unit[i], dtype=float) for i in neighbours], axis=0
        )
        return standardised(np.log(1.01 - cosine))

    def magnitude(self) -> Array:
        """The length of the feature vector, which grows with how much the network recognises."""
        lengths = np.sqrt(np.einsum("ij,ij->i", self._features, self._features, dtype=float))
        return standardised(lengths / (lengths.mean() or 1))

    def rarity(self) -> Array:
        """The distance to the nearest tenth of evenly spaced landmark steps."""
        count = min(LANDMARKS, len(self._steps))
        landmarks = self._unit[np.linspace(0, len(self._steps) - 1, count).round().astype(int)]
        nearest = np.sort(self._unit @ landmarks.T, axis=1)[:, -max(2, count // 10) :]
        return standardised(-nearest.mean(axis=1, dtype=float))

    def interior(self) -> Array:
        """Rises over the first 15% of the video and falls over the last: titles and credits."""
        position = (self._steps + 0.5) / len(self._steps)
        return standardised(np.minimum(np.minimum(position, 1 - position), 0.15))
