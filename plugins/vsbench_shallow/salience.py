"""A score from feature statistics alone."""

from pydantic import Field
from scipy.special import expit

import vsbench
from vsbench_shallow.cues import Cues, smoothed, standardised, steps_per_second


class Salience(vsbench.Method):
    """Feature statistics; no labels, no training."""

    name = "salience"

    class Options(vsbench.Options):
        smoothing: float = Field(3.0, ge=0, le=600)
        """The standard deviation, in seconds, of the Gaussian that smooths the scores."""

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> vsbench.Array:
        cues = Cues(video)
        total = 2 * cues.magnitude() + cues.change() + cues.rarity() + cues.interior()
        steps = self.options.smoothing * steps_per_second(video)
        scores: vsbench.Array = expit(standardised(smoothed(total, steps))).astype("float32")
        return scores
