"""Controls that look like methods: a curve that never sees the video, and untrained weights."""

from collections.abc import Sequence

import numpy as np

import vsbench

POSITIONS = np.linspace(0, 1, 100)
SMOOTHING = 2  # steps


class Position(vsbench.SupervisedMethod):
    """Control: the training videos' mean annotation by relative position."""

    name = "position"
    role = "control"
    validation_share = 0

    def fit(
        self,
        train: Sequence[vsbench.Example],
        validation: Sequence[vsbench.Example],
        ctx: vsbench.Context,
    ) -> None:
        curves = (labels.importance for _, labels in train)
        stretched = (np.interp(POSITIONS, np.linspace(0, 1, len(c)), c) for c in curves)
        self.curve = sum(stretched, np.zeros(len(POSITIONS))) / len(train)

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> vsbench.Array:
        return np.interp(np.linspace(0, 1, len(video.picks)), POSITIONS, self.curve).astype("f4")


class Projection(vsbench.Method):
    """Control: one random direction of the features, drawn for each job and never trained."""

    name = "projection"
    role = "control"

    def build(self, n_features: int, ctx: vsbench.Context) -> None:
        self.direction = ctx.rng.standard_normal(n_features)

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> vsbench.Array:
        from scipy.ndimage import gaussian_filter1d
        from scipy.special import expit

        along = gaussian_filter1d(vsbench.unit_rows(video.features) @ self.direction, SMOOTHING)
        return np.asarray(expit((along - along.mean()) / (along.std() + 1e-9)), "f4")


@vsbench.hookimpl
def vsbench_methods() -> list[type[Position | Projection]]:
    return [Position, Projection]
