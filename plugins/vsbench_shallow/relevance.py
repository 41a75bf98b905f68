"""Scores from how well each step's caption fits the video's query or title."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

import vsbench
from vsbench import Array
from vsbench_shallow.cues import (
    Cues,
    as_scores,
    rate_of,
    relevance,
    smoothed,
    standardised,
)


class Relevance(vsbench.Method):
    """How well each caption fits the query or title; no labels, no training."""

    name = "relevance"
    streams: ClassVar[Sequence[str]] = ("captions", "topic")

    class Options(vsbench.Options):
        smoothing: float = Field(3.0, ge=0, le=600)
        """The standard deviation, in seconds, of the Gaussian that smooths the scores."""

    def curves(self, video: vsbench.Video) -> list[Array]:
        return [relevance(video)]

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Array:
        steps = min(self.options.smoothing * rate_of(video), len(video.picks))
        each = [standardised(smoothed(curve, steps)) for curve in self.curves(video)]
        return as_scores(np.sum(each, axis=0))


class Topical(Relevance):
    """salience and relevance in equal parts; no labels, no training."""

    name = "topical"
    streams = ("features", "captions", "topic")

    def curves(self, video: vsbench.Video) -> list[Array]:
        fit, cues = relevance(video), Cues(video.features)
        return [fit + cues.likeness_to(fit), cues.salience()]
