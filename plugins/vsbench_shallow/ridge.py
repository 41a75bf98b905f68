"""Ridge regression to the mean annotation, tuned by cross-validation over the training videos."""

from collections.abc import Sequence

import numpy as np

import vsbench
from vsbench import Array
from vsbench_shallow.cues import smoothed

INNER_FOLDS = 5
PENALTIES = np.logspace(-1, 3, 9)  # in units of the inputs' mean variance
SMOOTHINGS = (0, 1, 2, 4, 8)  # steps


def _with_ones(inputs: Array) -> Array:
    return np.column_stack([inputs, np.ones(len(inputs))])


def _solve(moments: Array) -> Array:
    """Weights and intercept for each penalty, from the sums of products of [inputs, 1, target]."""
    moments = moments / moments[-2, -2]
    means = moments[-2]
    covariance = moments - np.outer(means, means)
    variances, axes = np.linalg.eigh(covariance[:-2, :-2])
    shrunk = variances[:, None] + PENALTIES * (max(variances.mean(), 0) or 1)
    weights = axes @ ((axes.T @ covariance[:-2, -1])[:, None] / shrunk)
    return np.vstack([weights, means[-1] - means[:-2] @ weights])


def _correlations(columns: Array, target: Array) -> Array:
    """Pearson's. Squared error would mostly measure each video's unknown offset."""
    columns, target = columns - columns.mean(axis=0), target - target.mean()
    return np.asarray(
        target @ columns / (np.linalg.norm(columns, axis=0) * np.linalg.norm(target) + 1e-12)
    )


class Linear(vsbench.SupervisedMethod):
    """Ridge regression on the features."""

    name = "linear"
    checkpoint = "training"
    validation_share = 0

    def fit(
        self,
        train: Sequence[vsbench.Example],
        validation: Sequence[vsbench.Example],
        ctx: vsbench.Context,
    ) -> None:
        order = ctx.rng.permutation(len(train)).tolist()
        folds = [order[start::INNER_FOLDS] for start in range(min(INNER_FOLDS, len(order)))]
        moments = np.array([sum(self._moments(train[index]) for index in fold) for fold in folds])
        everything = moments.sum(axis=0)

        fits = np.zeros((len(SMOOTHINGS), len(PENALTIES)))
        for fold, held_out in zip(folds, moments, strict=True):
            weights = _solve(everything - held_out if len(folds) > 1 else everything)
            for video, labels in (train[index] for index in fold):
                predicted = _with_ones(video.features) @ weights
                for row, steps in enumerate(SMOOTHINGS):
                    fits[row] += _correlations(smoothed(predicted, steps), labels.importance)

        row, column = divmod(int(fits.argmax()), len(PENALTIES))
        self.weights, self.smoothing = _solve(everything)[:, column], SMOOTHINGS[row]
        ctx.log(
            penalty=PENALTIES[column], smoothing=self.smoothing, correlation=fits.max() / len(train)
        )

    def _moments(self, example: vsbench.Example) -> Array:
        """Every video counts alike, whatever its length."""
        rows = np.column_stack([_with_ones(example.video.features), example.labels.importance])
        return np.asarray(rows.T @ rows / len(rows))

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Array:
        predicted = _with_ones(video.features) @ self.weights
        return smoothed(predicted, self.smoothing).clip(min=0).astype(np.float32)
