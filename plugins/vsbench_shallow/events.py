"""The default for summaries: one score for raw footage and for edited video."""

import numpy as np

import vsbench
from vsbench_shallow.cues import Cues, as_scores, rate_of, smoothed, standardised

CUT_COSINE = 0.75  # of steps a second apart
RAW, EDITED = 0.04, 0.12  # cuts a second
RAW_SMOOTHING, EDITED_SMOOTHING = 1.5, 3  # seconds


class Events(vsbench.Method):
    """What stands out, in raw footage or edited video; no labels, no training."""

    name = "events"

    def score(self, video: vsbench.Video, ctx: vsbench.Context) -> vsbench.Array:
        rate, unit = rate_of(video), vsbench.unit_rows(video.features)
        cues = Cues(video.features, second := max(1, round(rate)))
        cosines = np.einsum("ij,ij->i", unit[second:], unit[:-second])
        edited = np.interp((cosines < CUT_COSINE).sum() / len(unit), [RAW, EDITED], [0, 1])
        raw = smoothed(cues.rarity() + cues.change(), RAW_SMOOTHING * rate)
        cut = smoothed(cues.salience(), EDITED_SMOOTHING * rate)
        return as_scores((1 - edited) * standardised(raw) + edited * standardised(cut))
