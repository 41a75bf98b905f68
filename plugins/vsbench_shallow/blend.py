"""Ridge regression on any streams and their cues, with a penalty for each block of inputs."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

import vsbench
from vsbench import Array
from vsbench_shallow.cues import Cues, as_scores, relevance, smoothed, standardised
from vsbench_shallow.ridge import INNER_FOLDS

SCALES = (0, 1, 2, 4, 8)  # steps
ROW_SMOOTHING = 2  # steps
PENALTIES = (0.1, 1, 10, 100, 1e4)  # in units of a block's mean variance
FIRST_PENALTY = 10


def _ridge(moments: Array, penalties: Array) -> Array:
    inputs = moments[:-1, :-1].copy().T  # symmetric, and now in LAPACK's order
    inputs[np.diag_indices(len(inputs))] += penalties
    factor = cho_factor(inputs, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, moments[:-1, -1], check_finite=False))


class Blend(vsbench.SupervisedMethod):
    """Ridge regression on any streams and their statistics."""

    name = "blend"
    checkpoint = "training"
    validation_share = 0
    streams = ("features", "captions", "topic")

    class Options(vsbench.Options):
        streams: str = "captions,topic"
        """The streams that it takes beside the features, with commas between them, or none."""

    def __init__(self, /, **options: Any) -> None:
        super().__init__(**options)
        further = set(self.options.streams.replace(",", " ").split()) - {"none", "features"}
        vars(self)["streams"] = ("features", *sorted(further))
        if "topic" in further and "captions" not in further:
            raise vsbench.VsbenchError("blend compares topic with captions: take both, or neither")

    def _blocks(self, video: vsbench.Video) -> list[Array]:
        """The cues at every scale, then each stream's rows. All are centred within the video."""
        seen = Cues(video.features)
        cues, rows = [seen.interior()], []
        for name in self.streams:
            values = video.streams[name].astype(float)
            values /= np.linalg.norm(values, axis=1).mean() or 1
            if name == "topic":
                cues += [fit := relevance(video), seen.likeness_to(fit)]
                values *= vsbench.unit_rows(video.streams["captions"])
            else:
                own = Cues(video.streams[name])
                cues += [own.magnitude(), own.change(), own.rarity()]
            rows.append(smoothed(values, ROW_SMOOTHING))
        scaled = np.column_stack([smoothed(cue, steps) for cue in cues for steps in SCALES])
        return [block - block.mean(axis=0) for block in (scaled, *rows)]

    def _moments(self, train: Sequence[vsbench.Example], indices: Array) -> Array:
        """The summed covariances of [inputs, target]. Every video counts alike."""
        total, waiting = np.zeros(()), list[Array]()
        for done, index in enumerate(indices.tolist(), 1):
            video, labels = train[index]
            rows = np.column_stack([*self._blocks(video), standardised(labels.importance)])
            waiting.append(rows / np.sqrt(len(rows)))
            if done == len(indices) or sum(map(len, waiting)) > rows.shape[1]:
                rows, waiting = np.concatenate(waiting), []
                total = total + rows.T @ rows
        return total

    def fit(
        self,
        train: Sequence[vsbench.Example],
        validation: Sequence[vsbench.Example],
        ctx: vsbench.Context,
    ) -> None:
        folds = np.array_split(ctx.rng.permutation(len(train)), min(INNER_FOLDS, len(train)))
        moments = [self._moments(train, fold) for fold in folds]
        everything = np.sum(moments, axis=0)
        widths = [block.shape[1] for block in self._blocks(train[0].video)]
        variances = np.split(np.diag(everything)[:-1], np.cumsum(widths)[:-1])
        units = np.array([max(block.mean(), 1e-9) for block in variances])

        narrow = [(held.astype("f4"), (everything - held).astype("f4")) for held in moments]

        @cache
        def correlation(penalties: tuple[float, ...]) -> float:
            covariance = variance = 0.0
            for held, rest in narrow:
                found = _ridge(rest, np.repeat(units * penalties, widths))
                covariance += float(found @ held[:-1, -1])
                variance += float(found @ held[:-1, :-1] @ found)
            return float(covariance / np.sqrt(max(variance * everything[-1, -1], 1e-30)))

        chosen: tuple[float, ...] = (FIRST_PENALTY,) * len(widths)
        for block in range(len(widths)):
            trials = ((*chosen[:block], penalty, *chosen[block + 1 :]) for penalty in PENALTIES)
            best, chosen = max((correlation(trial), trial) for trial in trials)
        self.weights = _ridge(everything, np.repeat(units * chosen, widths))
        names = (f"penalty_{name}" for name in ("cues", *self.streams))
        ctx.log(correlation=best, **dict(zip(names, chosen, strict=True)))

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Array:
        return as_scores(np.column_stack(self._blocks(video)) @ self.weights)
