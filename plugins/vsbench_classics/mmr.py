"""Video-MMR (Li and Merialdo, 2010), on features in place of local descriptors."""

import numpy as np
from pydantic import Field

import vsbench
from vsbench import Array


class VideoMmr(vsbench.Method):
    """Keyframes by maximal marginal relevance."""

    name = "video-mmr"
    reference = vsbench.Paper(
        "Yingbo Li and Bernard Merialdo",
        "Multi-video summarization based on Video-MMR",
        "WIAMIS",
        2010,
    )

    class Options(vsbench.Options):
        share: float = Field(0.15, gt=0, le=1)
        """The share of the steps that are picked."""
        relevance: float = Field(0.7, ge=0, le=1)
        """The weight of likeness to the steps not yet picked, against unlikeness to the picked."""

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> Array:
        unit, weight = vsbench.unit_rows(video.features).astype(float), self.options.relevance
        picked, to_picked = np.zeros(len(unit), bool), np.zeros(len(unit))
        to_others = unit @ unit.sum(axis=0) - (unit * unit).sum(axis=1)
        for done in range(max(1, round(self.options.share * len(unit)))):
            gain = weight * to_others / max(1, len(unit) - done - 1) - (1 - weight) * to_picked
            best = np.where(picked, -np.inf, gain).argmax()
            likeness, picked[best] = unit @ unit[best], True
            to_others -= likeness
            to_picked = np.maximum(to_picked, likeness) if done else likeness
        return picked.astype(np.float32)
