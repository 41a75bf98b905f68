"""Scores that know nothing of a video's content."""

import numpy as np
from pydantic import Field

import vsbench


class Random(vsbench.Method):
    """A seeded uniform score for each step."""

    name = "random"
    role = "control"

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> vsbench.Array:
        return ctx.rng.random(len(video.picks), np.float32)


class Uniform(vsbench.Method):
    """1 for evenly spaced steps and 0 for the rest."""

    name = "uniform"
    role = "control"

    class Options(vsbench.Options):
        share: float = Field(0.15, gt=0, le=1)
        """The share of the steps that score 1."""

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> vsbench.Array:
        scores = np.zeros(len(video.picks))
        count = max(1, round(self.options.share * len(scores)))
        scores[(2 * np.arange(count) + 1) * len(scores) // (2 * count)] = 1
        return scores


class Constant(vsbench.Method):
    """The same score everywhere: what shot lengths alone earn."""

    name = "constant"
    role = "control"

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> vsbench.Array:
        return np.ones(len(video.picks))


@vsbench.hookimpl
def vsbench_methods() -> list[type[vsbench.Method]]:
    return [Random, Uniform, Constant]
